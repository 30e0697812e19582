import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Feeds
import Inbox
import Platform

extension Command {
  static let record = Command(
    "record", "save|get|query|delete [ARGUMENT…]", "Save, get, query or delete records",
    options: [
      Option("account", "NAME", "The account, if there are several"),
      Option("database", "private|public|shared", "Default private, or public under a server key"),
      Option("zone", "NAME", "A custom zone"), Option("create-zone", "Create the zone if need be"),
      Option("name", "NAME", "The record to save; default a new one"),
      Option("file", "FILE", "Save the records in this JSON file, or - for standard input"),
      Option("as-this-device", "Write as the agent's device, which is then not notified"), .json,
    ],
    details: """
        ckbell record save TYPE [FIELD=VALUE…]
        ckbell record save --file FILE
        ckbell record get NAME…
        ckbell record query TYPE [PREDICATE]
        ckbell record delete NAME…

      FIELD=VALUE is text, or a number if it is written as one. FIELD:TYPE=VALUE names the type: string,
      int, double, date, reference, location (LAT,LON), asset (a path) or json ({"value": …, "type": …}).
      """
  ) { call in
    let (verb, arguments) = (
      try RecordTool.Verb(keyword: call.operands[0]), Array(call.operands.dropFirst())
    )
    let isTypeMissing = verb == .save && arguments.first?.contains("=") == true
    guard !arguments.isEmpty && !isTypeMissing || verb == .save && call.has("file") else {
      throw ValueError(
        "record \(verb) needs \(verb == .get || verb == .delete ? "a record's name" : "a record type"). See: ckbell record --help"
      )
    }
    do {
      try await RecordTool(call).perform(verb, arguments)
    } catch let error as CloudKitError where error.code == .zoneNotFound {
      throw PlatformError("the zone does not exist. Check its name, or add --create-zone")
    }
  }
}

@MainLoop
private struct RecordTool {
  enum Verb: String, CaseIterable {
    case save, get, query, delete
  }

  private let call: Invocation
  private let database: CloudDatabase
  private let zone: ZoneID
  /// Set when writing as this device.
  private let inbox: Inbox?

  init(_ call: Invocation) async throws {
    self.call = call
    let settings = try call.settings()
    let account: AccountSettings
    do { account = try settings.account(named: call["account"]) } catch {
      throw ValueError("--account: \(error)")
    }
    inbox = call.has("as-this-device") ? try call.makeInbox() : nil
    let user = SecretStore(
      account: account, storage: settings.agent.secrets, locations: call.locations)
    let container = try Container(
      account: account, user: user, clientID: inbox?.ledger.deviceID() ?? Inbox.randomID())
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
      let records =
        if let path = call["file"] { try RecordInput.records(inFile: path) } else {
          [try await record(from: arguments)]
        }
      try await write(
        records.map { RecordOperation($0.changeTag == nil ? .forceUpdate : .update, $0) })
    case .delete:
      // Noted first, since the agent may see the deletion before its reply is here.
      for name in arguments {
        try inbox?.ledger.commit {
          try $0.claim(receipt: OwnWrite.receipt(address(of: name), tag: nil))
        }
      }
      try await write(arguments.map { RecordOperation(.forceDelete, Record(name: $0, type: nil)) })
    case .get:
      let found = try await database.lookup(arguments, in: zone)
      arguments.compactMap { found[$0] }.forEach(show)
      if let missing = arguments.first(where: { found[$0] == nil }) {
        throw PlatformError(
          "there is no record \(missing) in \(zone.name). Check its name, --zone and --database")
      }
    case .query:
      try await query(type: arguments[0], predicate: arguments.dropFirst().joined(separator: " "))
    }
  }

  private func record(from arguments: [String]) async throws -> Record {
    var record = Record(name: call["name"] ?? RecordInput.newName(), type: arguments[0])
    for field in try arguments.dropFirst().map(RecordInput.field) {
      switch field.content {
      case .value(let value): record.fields[field.name] = value
      case .file(let bytes):
        record.fields[field.name] = .asset(
          try await database.upload(bytes, field: field.name, recordType: arguments[0], in: zone))
      }
    }
    return record
  }

  private func write(_ operations: [RecordOperation]) async throws {
    var status: Int32 = 0
    // A deletion that has failed must not hide somebody else's.
    var undeleted = Set(operations.filter { $0.kind == .forceDelete }.map(\.record.name))
    defer {
      for name in undeleted {
        try? inbox?.ledger.commit {
          try $0.discard(receipt: OwnWrite.receipt(address(of: name), tag: nil))
        }
      }
    }
    for batch in operations.batches(of: 200) {
      for (operation, result) in zip(batch, try await database.modify(batch, in: zone)) {
        switch result {
        case .success(.saved(let record)):
          try inbox?.ledger.commit {
            try $0.claim(receipt: OwnWrite.receipt(address(of: record.name), tag: record.version))
          }
          call.report(record, "Saved \(record.name)".printableLine)
        case .success(.deleted(let name)):
          undeleted.remove(name)
          call.report(
            ["recordName": name, "deleted": true] as JSON, "Deleted \(name)".printableLine)
        case .failure(let error):
          Terminal.printError("ckbell: \(operation.record.name): \(error)")
          status = 1
        }
      }
    }
    throw Exit(status: status)
  }

  private func query(type: String, predicate text: String) async throws {
    let predicate: RecordPredicate
    do { predicate = try text.nonEmpty.map(RecordPredicate.init(parsing:)) ?? .always } catch {
      throw ValueError("predicate: \(error)")
    }
    guard let filters = predicate.filters else { return }
    let plain = RecordQuery(recordType: type, filters: filters)
    let query =
      CoreData.owns(zone) || type.hasPrefix(CoreData.prefix)
      ? plain.inCoreData(rootType: CoreData.prefixed(type)) : plain
    var continuation: String?
    repeat {
      let page = try await database.query(query, in: zone, continuation: continuation)
      page.records.forEach(show)
      continuation = page.continuation
    } while continuation != nil
  }

  private func show(_ record: Record) {
    let fields = record.displayFields.map {
      ["  " + $0.name, $0.value.readableText.shortened(to: 200)]
    }
    call.report(
      record,
      "\(record.displayType ?? "") \(record.name)".printableLine
        + (fields.isEmpty ? "" : "\n" + table(fields)))
  }

  private func address(of name: String) -> RecordAddress {
    RecordAddress(database: database.scope, zone: zone, name: name)
  }
}
