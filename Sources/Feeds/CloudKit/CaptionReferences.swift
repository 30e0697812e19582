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
  /// What one lookup has brought.
  struct Found {
    fileprivate var found: [RecordAddress: Record] = [:]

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
      return found[record.share(beside: address)]?.nameOfParticipant(user)
    }
  }

  /// A banner waits no longer than this for them.
  private static let patience = Duration.milliseconds(1700)
  /// Requests take turns, so after one was too slow the next banners go without for a while.
  private static let pause = Duration.seconds(10)

  private let subscriptions: FollowedSubscriptions
  private let container: Container
  private let ledger: Ledger
  private let profile: Profile
  private let clock: any Timekeeper
  private var pausedUntil = Duration.zero

  init(
    subscriptions: FollowedSubscriptions, container: Container, ledger: Ledger, profile: Profile,
    clock: any Timekeeper
  ) {
    self.subscriptions = subscriptions
    self.container = container
    self.ledger = ledger
    self.profile = profile
    self.clock = clock
  }

  func lookUp(for sightings: [LedgerWriter.Located]) async throws -> Found {
    let referring = subscriptions.all.filter {
      !$0.settings.captionLinks.isEmpty || $0.settings.uses(.user)
    }
    guard !referring.isEmpty, clock.uptime >= pausedUntil else { return Found() }
    var targets: [RecordAddress] = []
    for (address, record) in sightings {
      let entries = try ledger.entries(at: address, in: profile)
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
          targets.append(record.share(beside: address))
        }
      }
    }
    guard !targets.isEmpty else { return Found() }
    let answers: [RecordAddress: RecordAnswer]
    do {
      answers = try await clock.withDeadline(Self.patience) { [container, targets] in
        await container.lookUp(targets)
      }
    } catch let error as DeadlineError {
      pausedUntil = clock.uptime + Self.pause
      answers = [targets[0]: .unknown(error)]
    }
    if let fault = answers.values.compactMap(\.fault).first {
      Log.warning("a referred record cannot be looked up: \(fault)", account: profile.account)
    }
    // A banner is only read, and does without what is late or unknown.
    return Found(found: answers.compactMapValues(\.recordIfFound))
  }

}
