import CloudKitModel
import Platform
import Vocabulary

/// What a session says of itself.
@MainLoop
struct SessionReport {
  let subscriptions: [FollowedSubscription]
  let channel: PushChannel
  let silence: SilenceMeter
  let isUser: Bool
  let context: FeedContext
  let stringsProblem: String?
  /// Nobody knows whether Apple pushes to a server key, so that counts once it has happened.
  private var hasPush: Bool {
    channel.state == .listening && !silence.isSilent && (isUser || silence.pushCount > 0)
  }

  private func hasPush(for subscription: FollowedSubscription) -> Bool {
    hasPush && subscription.serverState?.subscription != nil
  }

  private var configured: [FollowedSubscription] {
    subscriptions.filter { !$0.settings.isBrowsing }
  }

  /// Those that are read every poll interval. One that has failed has its own delay.
  var polledSubscriptions: [FollowedSubscription] {
    configured.filter { $0.retryAt == nil && (!hasPush(for: $0) || !$0.readFailures.isEmpty) }
  }

  /// - Parameter isStarting: The account has not been in service since its last start or failure.
  func status(isStarting: Bool) -> AccountStatus {
    let configured = configured
    let statuses = configured.map(status(of:))
    var notes = [pushProblem, context.proxyNote, stringsProblem].compactMap(\.self)
    // The account's detail leaves out what is as good as it can be.
    for (subscription, status) in zip(configured, statuses) {
      let isPlain = [.changeFeed, .modificationTime, nil].contains(status.route)
      notes += (isPlain ? problems(of: subscription) : [status.detail]).map {
        "\(status.name): \($0)"
      }
    }
    let states = Set(statuses.map(\.state))
    let state: ServiceState =
      if isStarting {
        .starting
      } else if states == [.blocked] || (states.isEmpty && channel.state.isRefused) {
        .blocked
      } else {
        hasPush && states.isDisjoint(with: [.polling, .blocked]) ? .connected : .polling
      }
    let detail = notes.prefix(8).joined(separator: "; ") + (notes.count > 8 ? "; and more" : "")
    let browsed = subscriptions.filter(\.settings.isBrowsing).map(status(of:))
    var status = AccountStatus(state, detail, subscriptions: statuses + browsed)
    status.failing = Set(subscriptions.filter(\.isFailing).map(\.settings.name))
    return status
  }

  /// What a catch-up cannot find just now.
  var shortfalls: [String] {
    configured.flatMap { subscription in
      let status = status(of: subscription)
      let reasons =
        status.route == .pushAlone
        ? [status.detail] : subscription.readFailures.values.map(\.description).sorted()
      return reasons.prefix(1).map { "\(status.name): \($0)" }
    }
  }

  private var pushProblem: String? {
    if let problem = channel.state.problem { return problem }
    if silence.isSilent {
      return
        "polling until a push arrives, because the courier holds its polls but has delivered no push for the last changes"
    }
    return channel.state == .listening && !hasPush ? "polling until a push has arrived" : nil
  }

  private func problems(of subscription: FollowedSubscription) -> [String] {
    [
      subscription.settings.isBrowsing && subscription.typeFailure == nil
        ? nil : subscription.serverState?.problem,
      subscription.listFailure.map {
        "its records cannot be loaded: \($0). ckbell tries again within \(context.account.pollInterval.text)"
      },
    ].compactMap(\.self)
      + subscription.readFailures.values.map(\.description).sorted().prefix(3)
  }

  private func status(of subscription: FollowedSubscription) -> SubscriptionStatus {
    let isCoreData =
      subscription.source.zone == nil && Dialect(ofType: subscription.realType) == .coreData
    // Core Data keeps its records in custom zones, so the default zone's route says nothing of them.
    let route = isCoreData ? nil : subscription.route
    let mayGetPush = !channel.state.isRefused && subscription.serverState?.subscription != nil
    // A query without a zone still has the change feeds of the custom zones.
    let hasNoRoute = route == .pushAlone && subscription.source.zone != nil
    let state: ServiceState =
      if subscription.work == .firstScan || subscription.serverState == nil {
        .starting
      } else if hasNoRoute, !mayGetPush {
        .blocked
      } else {
        hasPush(for: subscription) && subscription.readFailures.isEmpty ? .connected : .polling
      }
    let summary = route?.summary(
      type: subscription.typeInDefaultZone, within: longestDelay(of: subscription))
    var status = SubscriptionStatus(
      name: subscription.settings.name, state,
      (problems(of: subscription)
        + [summary, isCoreData ? nil : lateness(ofDeletionsIn: subscription)].compactMap(\.self))
        .joined(separator: "; "))
    let needsQuery = subscription.source.readsDefaultZone && !isCoreData
    status.route = route?.kind ?? (needsQuery ? nil : .changeFeed)
    status.progress = subscription.work.map { Progress($0, done: subscription.recordsRead) }
    status.isCatchingUp = subscription.work == .backlog
    return status
  }

  private func longestDelay(of subscription: FollowedSubscription) -> Duration {
    let account = context.account
    // An idle poll may end quietly before its deadline, so only the check is certain.
    let interval = hasPush(for: subscription) ? account.checkInterval : account.pollInterval
    guard subscription.route?.kind == .listing else { return interval }
    return max(
      interval, account.pause(afterListingOf: subscription.listingPages, onlyForDeletions: false))
  }

  /// A query by time shows no deletions.
  private func lateness(ofDeletionsIn subscription: FollowedSubscription) -> String? {
    guard subscription.route == .modificationTime, subscription.settings.firesOn.contains(.deleted)
    else { return nil }
    guard subscription.isListed else { return "a deletion whose push is lost is not found" }
    let pause = context.account.pause(
      afterListingOf: subscription.listingPages, onlyForDeletions: true)
    return
      "a listing finds a deletion \(CatchUpRoute.lateness) \(max(pause, context.account.checkInterval).text)"
  }
}
