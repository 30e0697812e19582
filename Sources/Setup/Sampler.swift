import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Feeds
import Inbox
import Platform

/// Fetches some of an account's latest records, by whatever way its indexes allow. It writes nothing.
@MainLoop
package struct Sampler {
  package typealias Sample = (address: RecordAddress, record: Record)

  private static let zoneLimit = 10
  private static let typeLimit = 20

  package let account: AccountSettings
  private let secrets: SecretStore
  /// The records in the history.
  package let seen: [Record]
  /// `nil` without a schema file, or with one that cannot be read, which `Settings` reports.
  private let knownSchema: ContainerSchema?

  /// - Parameter history: Adds the records that the agent has seen.
  package init(
    account: AccountSettings, settings: Settings, locations: Locations, history: History?
  ) throws {
    self.account = account
    secrets = SecretStore(account: account, storage: settings.agent.secrets, locations: locations)
    knownSchema = settings.schemas[account.name]
    seen = try history?.copies(of: account.name, limit: 1000) ?? []
  }

  package var container: Container {
    get throws { try Container(account: account, user: secrets) }
  }

  /// The schema file's types if it can be read, and else those of the records seen and of `samples`.
  package func schema(adding samples: [Record]) -> ContainerSchema {
    knownSchema ?? ContainerSchema(sampling: seen + samples)
  }

  package var hasKnownSchema: Bool { knownSchema != nil }

  /// Records of these databases, for learning their types, and the first reason why some could not be read.
  ///
  /// - Parameter types: The ones to ask a default zone for, since it cannot list its own.
  package func survey(_ scopes: [DatabaseScope], zone: ZoneID?, types: [String]) async -> (
    records: [Record], fault: (any Error)?
  ) {
    let types = Set(types).sorted().prefix(Self.typeLimit)
    var samples: [Sample] = []
    var fault: (any Error)?
    for scope in scopes {
      let others =
        zone == nil
        ? types.dropFirst().map { (zone: ZoneID?.some(.default), type: String?.some($0)) } : []
      for place in [(zone: zone, type: types.first)] + others {
        do {
          samples += try await records(in: scope, zone: place.zone, type: place.type) {
            fault = fault ?? $0
          }
        } catch {
          fault = fault ?? error
        }
      }
    }
    return (samples.map(\.record), fault)
  }

  /// Records from where a subscription looks, newest first, whether or not they match it.
  package func records(around subscription: SubscriptionSettings) async throws -> [Sample] {
    let source = subscription.source
    var coreDataTypes = CoreDataTypes()
    let query = source.query(realType: try await coreDataTypes.name(for: source, in: container))
    return try await records(
      in: source.database, zone: source.zone,
      type: source.readsDefaultZone ? query?.recordType : nil, filters: query?.filters ?? [])
  }

  /// - Parameters:
  ///   - zone: `nil` for every zone.
  ///   - type: A default zone can be read only by type.
  ///   - onRefusal: Is told of each zone that the server will not show. Any other failure is thrown.
  package func records(
    in scope: DatabaseScope, zone: ZoneID?, type: String?, filters: [QueryFilter] = [],
    onRefusal: (CloudKitError) -> Void = { _ in }
  ) async throws -> [Sample] {
    let database = try container.database(scope)
    var found: [(zone: ZoneID, records: [Record])] = []
    if scope != .public, zone?.isDefault != true {
      let zones = try await ifAllowed { try await database.zones() } ?? zone.map { [$0] } ?? []
      let wanted = zones.filter { !$0.isDefault && (zone == nil || $0.name == zone?.name) }
      for custom in wanted.prefix(Self.zoneLimit) {
        do {
          found.append((custom, try await database.latestRecords(in: custom.canonical(in: scope))))
        } catch let error as CloudKitError where error.isRefusal {
          if !error.isNotFound { onRefusal(error) }
        }
      }
    }
    if let type, scope != .shared, zone?.isDefault != false {
      found.append((.default, try await query(type: type, filters: filters, in: database)))
    }
    return found.flatMap { zone, records in
      records.map { (RecordAddress(database: scope, zone: zone, name: $0.name), $0) }
    }
    .sorted { ($0.1.modified?.time.milliseconds ?? 0) > ($1.1.modified?.time.milliseconds ?? 0) }
  }

  /// The latest cached messages of a topic, newest first.
  package func messages(of topic: String) async throws -> [NtfyMessage] {
    let client = NtfyClient(
      server: account.server, secret: try await secrets.read(),
      transport: try account.makeTransport(), clock: SystemClock())
    var latest: [NtfyMessage] = []
    try await client.poll([topic], since: "all") {
      latest = (latest + $0.filter { $0.event == .message }).suffix(1000)
    }
    return latest.reversed()
  }

  /// What matches is asked for first, and then anything, which at least shows the type's fields.
  private func query(type: String, filters: [QueryFilter], in database: CloudDatabase) async throws
    -> [Record]
  {
    let sorts: [[RecordQuery.Sort]] = [
      [.init(.system(.modifiedTimestamp), isAscending: false)],
      [.init(.system(.createdTimestamp), isAscending: false)], [],
    ]
    for filters in [filters.nonEmpty, []].compactMap(\.self) {
      for sort in sorts {
        let query = RecordQuery(recordType: type, filters: filters, sorts: sort)
        guard var page = try await ifAllowed({ try await database.query(query) }) else { continue }
        var records = page.records
        // Without an order, the newest may be on any page.
        while sort.isEmpty, records.count < 1000, let continuation = page.continuation {
          page = try await database.query(query, continuation: continuation)
          records += page.records
          if page.records.isEmpty { break }
        }
        if !records.isEmpty { return records }
        break
      }
    }
    return try await ifAllowed { try await database.query(.changes(to: type, since: nil)).records }
      ?? []
  }
}
