import CloudKitClient
import CloudKitModel
import Configuration
import Diagnostics
import Inbox
import Platform
import Rendering

/// Looks up the records that titles and bodies refer to, and the shares that name who made a change,
/// just before their items are made.
@MainLoop
final class CaptionReferences {
  /// A banner waits no longer than this for them.
  private static let patience = Duration.milliseconds(1700)
  /// Requests take turns, so after one was too slow the next banners go without for a while.
  private static let pause = Duration.seconds(10)

  private unowned let session: Session
  private var found: [RecordAddress: Record] = [:]
  private var pausedUntil = Duration.zero

  init(session: Session) { self.session = session }

  /// Replaces what was looked up before.
  func prepare(for sightings: [(address: RecordAddress, record: Record)]) async throws {
    found = [:]
    let referring = session.subscriptions.filter {
      !$0.settings.captionLinks.isEmpty || $0.settings.uses(.user)
    }
    guard !referring.isEmpty, session.clock.uptime >= pausedUntil else { return }
    var targets: [RecordAddress] = []
    for (address, record) in sightings {
      let entries = try session.ledger.entries(at: address, in: session.profile)
      for subscription in referring
      where subscription.source.covers(address.zone, in: address.database) {
        let isOld = record.modified.map { $0.time < subscription.watch.baseline } ?? false
        guard !isOld, entries[subscription.id]?.tag != record.version,
          subscription.source.matches(record)
        else { continue }
        targets += subscription.settings.captionLinks.compactMap {
          record.target(of: $0, from: address)
        }
        if subscription.settings.uses(.user), !address.zone.isDefault {
          targets.append(Self.share(of: record, at: address))
        }
      }
    }
    guard !targets.isEmpty else { return }
    do {
      found = try await session.clock.withDeadline(Self.patience) {
        [container = session.container, targets] in try await container.lookUp(targets)
      }
    } catch {
      try Task.checkCancellation()
      if error is DeadlineError { pausedUntil = session.clock.uptime + Self.pause }
      Log.warning(
        "a referred record cannot be looked up: \(error)", account: session.context.account.name)
    }
  }

  /// By field.
  func records(
    referredToBy record: Record, at address: RecordAddress, for settings: SubscriptionSettings
  ) -> [String: Record] {
    guard !found.isEmpty else { return [:] }
    return Dictionary(
      settings.captionLinks.compactMap { link in
        record.target(of: link, from: address).flatMap { found[$0] }.map { (link, $0) }
      }
    ) { $1 }
  }

  /// The name of the share's participant who last changed `record`.
  func participant(whoChanged record: Record, at address: RecordAddress) -> String? {
    guard !found.isEmpty, let user = record.modified?.user else { return nil }
    return found[Self.share(of: record, at: address)]?.nameOfParticipant(user)
  }

  private static func share(of record: Record, at address: RecordAddress) -> RecordAddress {
    RecordAddress(database: address.database, zone: address.zone, name: record.shareName)
  }
}
