import CloudKitModel
import Inbox
import Platform

/// Makes items from a push's own text: for the app's own subscriptions, and as a provisional item while a
/// lookup is slow.
@MainLoop
struct PushedAlerts {
  let context: FeedContext
  let subscriptions: FollowedSubscriptions
  let writer: LedgerWriter

  /// An alert of one of the app's own subscriptions is shown, unless a section speaks for it.
  func isMirrored(_ push: PushNotification) -> Bool {
    guard push.alert.hasText, context.account.cloudKit?.mirrorsOtherSubscriptions == true
    else { return false }
    return subscriptions.owners(of: push).allSatisfy {
      $0.settings.isSilent && $0.settings.serverID != push.subscriptionID
    }
  }

  func mirror(
    _ push: PushNotification, at address: RecordAddress?, record: Record?, _ recorder: Recorder
  ) throws {
    guard isMirrored(push) else { return }
    // One change fans out to several subscriptions under the same notification id.
    let identity =
      push.id.map { "\($0) \(push.subscriptionID ?? "")" }
      ?? "\(push.json.serialized) \(context.clock.now.milliseconds / 60_000)"
    let receipt = "push \(writer.profile.id) \(fingerprint(identity))"
    guard try recorder.transaction.claim(receipt: receipt) else { return }
    var pushed = pushedAlert(push, at: address, recorder)
    pushed.alert.title = pushed.alert.title ?? context.account.name
    pushed.alert.hints.isQuiet = push.alert.sound == nil
    try recorder.transaction.mirror(pushed, record: record, in: writer.profile)
  }

  /// Shows what the push itself says, because its record has not come in time.
  func showUnresolved(_ push: PushNotification, at address: RecordAddress?) {
    do {
      try writer.commit { recorder in
        try mirror(push, at: address, record: nil, recorder)
        let owner = subscriptions.owners(of: push).first { !$0.settings.isSilent }
        guard address != nil, let owner else { return }
        var alert = pushedAlert(push, at: address, recorder)
        alert.subscription = owner.settings.name
        try recorder.transaction.addProvisionalItem(alert, for: owner.watch)
      }
    } catch {
      _ = context.reportOutage(error)
    }
  }

  private func pushedAlert(
    _ push: PushNotification, at address: RecordAddress?, _ recorder: Recorder
  ) -> PushedAlert {
    let kind =
      switch push.kind {
      case .query: "query"
      case .recordZone: "zone"
      case .database: "database"
      case .unknown: "unknown"
      }
    return PushedAlert(
      subscription: push.subscriptionID ?? "", kind: kind, reason: push.query?.reason,
      address: address, alert: recorder.alert(from: push.alert))
  }
}
