import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Desktop
import Feeds
import Inbox
import Platform
import Setup

/// `ckbell record`, on the database that its options name.
@MainLoop
struct RecordTool {
  enum Verb: String, CaseIterable {
    case save, get, query, delete
  }

  let call: Invocation
  let container: Container
  let database: CloudDatabase
  private let sampler: Sampler
  private let run: CommandRun?
  private let writer: Writer?

  init(_ call: Invocation) throws {
    self.call = call
    let settings = try call.settings()
    let account = try call.account(in: settings)
    sampler = try call.sampler(for: account, in: settings)
    run = CommandRun.current.flatMap { $0.account == account.name ? $0 : nil }
    let ledger = call.has("as-this-device") || run != nil ? try call.makeInbox().ledger : nil
    let user = SecretStore(
      account: account, storage: settings.agent.secrets, locations: call.locations)
    // A command's other writes are another device's, and so are pushed to this one.
    let device = call.has("as-this-device") ? try ledger?.deviceID() : nil
    let container = try Container(
      account: account, user: user, clientID: device ?? Inbox.randomID())
    self.container = container
    writer = ledger.map {
      Writer(
        container: container, journal: $0.journal, account: account.name, isAgent: false,
        clock: SystemClock())
    }
    database = container.database(
      try call["database"].map(DatabaseScope.init(keyword:))
        ?? (account.cloudKit?.usesServerKey == true ? .public : .private))
    guard !call.has("owner") || database.scope == .shared else {
      throw ValueError("--owner says whose shared zone is meant. Add: --database shared")
    }
  }

  func perform(_ verb: Verb, _ arguments: [String]) async throws {
    if verb != .save, call.has("create-zone"), case let zone = try await zone(), !zone.isDefault {
      try await database.createZone(zone)
    }
    switch verb {
    case .save:
      if let path = call["file"] {
        try await RecordSaver(tool: self).save(RecordFile(path: path))
      } else {
        try await RecordSaver(tool: self).save(
          type: arguments[0], fields: arguments.dropFirst().map(FieldInput.init))
      }
    case .delete: try await delete(arguments.distinct)
    case .get: try await get(arguments)
    case .query:
      try await RecordSearch(tool: self, zone: zone()).run(
        type: arguments[0], predicate: arguments.dropFirst().joined(separator: " "))
    }
  }

  /// The zone that the options name, or else the one that a record of a file does.
  func zone(or own: ZoneID? = nil) async throws -> ZoneID {
    let name = call["zone"] ?? (database.scope == .public ? nil : own?.name)
    guard database.scope == .shared else { return name.map { ZoneID(name: $0) } ?? .default }
    let owner = call["owner"] ?? (own?.name == name ? own?.owner : nil)
    return try await SharedZones(in: database).zone(named: name, owner: owner)
  }

  /// Whether the options leave open which zone of the private database is meant.
  var isZoneOpen: Bool { database.scope == .private && !call.has("zone") }

  func sender(to zone: ZoneID) -> RecordSender {
    RecordSender(call: call, database: database, zone: zone, writer: writer, run: run)
  }

  /// The schema file's types, or else those of the records that have been seen or can be sampled.
  /// A sample that fails is a failure, since a value would then be saved or sought as another type.
  ///
  /// - Parameter place: Where to sample first; `nil` for every zone.
  func knowledge(of type: String, sampling place: ZoneID?) async throws -> (
    schema: ContainerSchema, records: [Record]
  ) {
    // The file does not tell of an app's keys, parents and UUIDs.
    if sampler.hasKnownSchema,
      sampler.schema(adding: []).type(named: type)?.dialect ?? .plain == .plain
    {
      return (sampler.schema(adding: []), [])
    }
    var samples = try await sample(type, in: place)
    if place?.isDefault == true, !samples.contains(where: { $0.type == type }) {
      samples += try await sample(CoreData.prefixed(type), in: isZoneOpen ? nil : .default)
    }
    return (sampler.schema(adding: samples), samples + sampler.seen)
  }

  private func sample(_ type: String, in zone: ZoneID?) async throws -> [Record] {
    do {
      return try await sampler.records(in: database.scope, zone: zone, type: type).map(\.record)
    } catch let error as CloudKitError where !error.isRetryable {
      // Whoever may write need not be allowed to read.
      return []
    }
  }

  /// - Parameter zone: Is added where the server has left it out, so that a copy can go to the same one.
  func show(_ found: Record, in zone: ZoneID?) {
    var record = found
    record.zone = found.zone ?? zone
    call.report(record, record.terminalText)
    guard call.isForPerson else { return }
    let dates = [
      record.created.map { "created \($0.time.local())" },
      record.modified.map { "changed \($0.time.local())" },
    ]
    call.console.print([("  " + dates.compactMap(\.self).joined(separator: ", "), .dim)])
  }

  private func get(_ names: [String]) async throws {
    let zone = try await zone()
    let found = try await database.lookup(names, in: zone)
    for record in names.compactMap({ found[$0] }) { show(record, in: zone) }
    if let missing = names.first(where: { found[$0] == nil }) {
      throw CommandFault.noRecord(missing, in: zone)
    }
  }

  private func delete(_ names: [String]) async throws {
    let zone = try await zone()
    if database.scope == .public {
      // Whoever may delete need not be allowed to read, and this is only a remark.
      let found = await container.lookUp(
        names.map { RecordAddress(database: .public, zone: zone, name: $0) })
      if found.values.contains(where: {
        $0.recordIfFound?.dialect.missesDeletions(in: .public) == true
      }) {
        call.warn([Self.deletionRemark])
      }
    }
    let deletions = names.map { RecordOperation(.forceDelete, Record(name: $0, type: nil)) }
    guard try await sender(to: zone).send(deletions) else { throw Exit(status: 1) }
  }

  static let deletionRemark: String =
    "devices that have this record will keep it, since Core Data never learns of a deletion in the public database. To hide it there, set a flag that the app reads"
}
