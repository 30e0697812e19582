import Configuration
import Platform
import Vocabulary

/// Words the state of an ntfy account whose server answers.
@MainLoop
struct NtfyStatus {
  let subscriptions: [SubscriptionSettings]
  /// The names of those that have their baseline.
  let started: Set<String>
  let refused: RefusedTopics
  let isCatchingUp: Bool

  func ofAccount(noting notes: [String]) -> AccountStatus {
    guard !subscriptions.isEmpty else {
      return AccountStatus(
        .blocked, "there is no topic to follow. Run: ckbell subscribe NAME --topic TOPIC",
        cause: .noTopic)
    }
    let statuses = subscriptions.map(status)
    let blocked = statuses.filter { $0.state == .blocked }
    let problems = blocked.prefix(4).map { "\($0.name): \($0.detail)" }
    guard blocked.count < statuses.count else {
      return AccountStatus(
        refused.wantsSignIn ? .signedOut : .blocked, problems.joined(separator: "; "))
    }
    return AccountStatus(
      isCatchingUp ? .starting : .connected, (notes + problems).joined(separator: "; "),
      subscriptions: statuses)
  }

  private func status(of settings: SubscriptionSettings) -> SubscriptionStatus {
    let topic = settings.source.topic
    if let reason = refused.reasons[topic] {
      return SubscriptionStatus(
        name: settings.name, .blocked, "the topic \(topic) is refused: \(reason)")
    }
    let isConnected = started.contains(settings.name) && !isCatchingUp
    var status = SubscriptionStatus(name: settings.name, isConnected ? .connected : .starting)
    status.isCatchingUp = isCatchingUp
    return status
  }
}
