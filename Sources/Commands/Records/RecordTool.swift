import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Feeds
import Inbox
import Platform
import Setup

/// `ckbell record`, on the database and the zone that its options name.
@MainLoop
struct RecordTool {
  enum Verb: String, CaseIterable {
    case save, get, query, delete
  }

  let call: Invocation
  let database: CloudDatabase
  let zone: ZoneID
  private let sampler: Sampler
  /// Set when writing as this device.
  let writer: Writer?

  init(_ call: Invocation) async throws {
    self.call = call
    let settings = try call.settings()
    let account = try call.account(in: settings)
    sampler = try call.sampler(for: account, in: settings)
    let ledger = call.has("as-this-device") ? try call.makeInbox().ledger : nil
    let user = SecretStore(
      account: account, storage: settings.agent.secrets, locations: call.locations)
    let container = try Container(
      account: account, user: user, clientID: ledger?.deviceID() ?? Inbox.randomID())
    writer = ledger.map {
      Writer(
        container: container, journal: $0.journal, account: account.name, isAgent: false,
        clock: SystemClock())
    }
    database = container.database(
      try call["database"].map(DatabaseScope.init(keyword:))
        ?? (account.cloudKit?.usesServerKey == true ? .public : .private))
    let named = call["zone"].map { ZoneID(name: $0) } ?? .default
    // A shared zone is named with its owner.
    zone =
      try await database.scope == .shared
      ? database.zones().first { $0.name == named.name } ?? named : named
    if call.has("create-zone"), !zone.isDefault { try await database.createZone(zone) }
  }

  func perform(_ verb: Verb, _ arguments: [String]) async throws {
    switch verb {
    case .save:
      if let path = call["file"] {
        try await save(RecordFile.records(at: path))
      } else {
        try await save(type: arguments[0], fields: arguments.dropFirst().map(FieldInput.init))
      }
    case .delete:
      let deletions = arguments.map { RecordOperation(.forceDelete, Record(name: $0, type: nil)) }
      guard try await write(deletions) else { throw Exit(status: 1) }
    case .get: try await get(arguments)
    case .query:
      try await query(type: arguments[0], predicate: arguments.dropFirst().joined(separator: " "))
    }
  }

  /// Whether the options leave open which zone of the private database is meant.
  var isZoneOpen: Bool { database.scope == .private && !call.has("zone") }

  /// The schema file's types, or else those of the records that have been seen or can be sampled.
  /// A sample that fails is a failure, since a value would then be saved or sought as another type.
  ///
  /// - Parameter place: Where to sample first; `nil` for every zone.
  func schema(for type: String, sampling place: ZoneID?) async throws -> ContainerSchema {
    guard !sampler.hasKnownSchema else { return sampler.schema(adding: []) }
    @MainLoop func sample(_ type: String, in zone: ZoneID?) async throws -> [Record] {
      do {
        return try await sampler.records(in: database.scope, zone: zone, type: type).map(\.record)
      } catch let error as CloudKitError where !error.isRetryable {
        // Whoever may write need not be allowed to read.
        return []
      }
    }
    var samples = try await sample(type, in: place)
    if place?.isDefault == true, !samples.contains(where: { $0.type == type }) {
      let coreDataZone: ZoneID = isZoneOpen ? CoreData.zone : .default
      samples += try await sample(CoreData.prefixed(type), in: coreDataZone)
    }
    return sampler.schema(adding: samples)
  }

  /// Whether the server has `type` and its fields under Core Data's prefix.
  func isCoreData(_ type: String, known: ContainerSchema.RecordType?) -> Bool {
    if let known { return known.name.hasPrefix(CoreData.prefix) }
    return type.hasPrefix(CoreData.prefix) || CoreData.owns(zone)
  }

  func show(_ record: Record) {
    call.report(record, record.terminalText)
    guard call.isForPerson else { return }
    let dates = [
      record.created.map { "created \($0.time.local())" },
      record.modified.map { "changed \($0.time.local())" },
    ]
    call.console.print([("  " + dates.compactMap(\.self).joined(separator: ", "), .dim)])
  }

  private func get(_ names: [String]) async throws {
    let found = try await database.lookup(names, in: zone)
    names.compactMap { found[$0] }.forEach(show)
    if let missing = names.first(where: { found[$0] == nil }) {
      throw CommandFault.noRecord(missing, in: zone)
    }
  }
}
