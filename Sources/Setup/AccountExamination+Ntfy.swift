import CloudKitModel
import Configuration
import Feeds

extension AccountExamination {
  mutating func checkNtfy() async throws {
    let client = NtfyClient(
      server: account.server, secret: nil, transport: try makeTransport(), clock: clock)
    do { try await client.checkHealth() } catch let refusal as NtfyClient.Refusal
      where !refusal.wantsSignIn
    {
      throw stop(.network, "\(refusal)", remedy: "Give an ntfy server's address, without a topic.")
    } catch is NtfyClient.Refusal {
      note(.ok(.network, "the server wants a sign-in"))
    }
  }

  mutating func checkTopics(secret: String?) async throws {
    let client = NtfyClient(
      server: account.server, secret: secret, transport: try makeTransport(), clock: clock)
    if subscriptions.isEmpty {
      note(
        .warning(
          .subscriptions, "there is no topic to follow",
          remedy: "Run: ckbell subscribe NAME --topic TOPIC"))
    }
    guard let topics = Set(subscriptions.map(\.source.topic)).sorted().nonEmpty else { return }
    var access = TopicAccess(client: client, budget: 24)
    do {
      try await access.examine(topics)
    } catch let refusal as NtfyClient.Refusal where refusal.wantsSignIn {
      throw stop(.account, "\(refusal)", remedy: "Run: ckbell login \(account.name)")
    }
    for subscription in subscriptions {
      guard let refusal = access.refused[subscription.source.topic] else {
        note(.ok(.subscriptions, "\(subscription.name): the topic can be read"))
        continue
      }
      let detail =
        "\(subscription.name): the topic \(subscription.source.topic) is refused: \(refusal)"
      if !refusal.wantsSignIn {
        note(
          .failed(
            .subscriptions, detail,
            remedy: "The name may be one of the server's own. Choose another."))
      } else if secret == nil {
        note(.failed(.account, detail, remedy: "Run: ckbell login \(account.name)"))
      } else {
        note(
          .failed(
            .account, detail,
            remedy:
              "Ask for read access to it, or sign in as another user: ckbell login \(account.name)")
        )
      }
    }
  }
}
