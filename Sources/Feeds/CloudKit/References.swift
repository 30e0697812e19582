import CloudKitClient
import CloudKitModel
import Configuration
import FoundationEssentials
import Inbox
import Platform

extension Record {
  /// Where `field` leads from this record at `address`. Core Data keeps a link as its target's name.
  package func target(of field: String, from address: RecordAddress) -> RecordAddress? {
    switch self[field]?.members.first {
    case .reference(let reference):
      let zone = ZoneID(name: reference.zone?.name ?? address.zone.name, owner: address.zone.owner)
      return RecordAddress(database: address.database, zone: zone, name: reference.recordName)
    case .string(let name)
    where type?.hasPrefix(CoreData.prefix) == true && (1...255).contains(name.utf8.count):
      return RecordAddress(database: address.database, zone: address.zone, name: name)
    default: return nil
    }
  }

  /// The fields that look as if they lead to other records, under their plain names.
  package var links: [String] {
    displayFields.filter { _, value in
      if case .reference = value.members.first { return true }
      return type?.hasPrefix(CoreData.prefix) == true
        && value.string.flatMap(UUID.init(uuidString:)) != nil
    }.map(\.name)
  }
}

extension Container {
  /// The records that exist, with one request for each zone. A zone that is refused has none.
  package func lookUp(_ addresses: [RecordAddress]) async throws -> [RecordAddress: Record] {
    var found: [RecordAddress: Record] = [:]
    for (_, group) in addresses.grouped(by: { [$0.database.json, $0.zone.json] }) {
      let records = try await ifAllowed {
        try await database(group[0].database).lookup(
          Set(group.map(\.name)).sorted(), in: group[0].zone)
      }
      for address in group { found[address] = records?[address.name] }
    }
    return found
  }
}

/// Looks up the records that titles and bodies refer to, just before their items are made.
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
    let referring = session.subscriptions.filter { !$0.settings.captionLinks.isEmpty }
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
        "\(session.context.account.name): a referred record cannot be looked up: \(error)")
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
}
