import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Feeds
import Inbox
import Platform
import Setup

extension Command {
  static let record = Command(
    "record", "save|get|query|delete [ARGUMENT…]", "Save, get, query or delete records",
    options: [
      Option("account", "NAME", "The account, if there are several"),
      Option("database", "private|public|shared", "Default private, or public under a server key"),
      Option("zone", "NAME", "A custom zone"), Option("create-zone", "Create the zone if need be"),
      Option("name", "NAME", "The record to save; default a new one"),
      Option("file", "FILE", "Save the records in this JSON file, or - for standard input"),
      Option("sort", "FIELD", "For query: order by this field, or by -FIELD for the reverse"),
      Option("limit", "N", "For query: at most N records"),
      Option("as-this-device", "Write as the agent's device, which is then not notified"), .json,
    ],
    details: """
        ckbell record save TYPE [FIELD=VALUE…]
        ckbell record save --file FILE
        ckbell record get NAME…
        ckbell record query TYPE [PREDICATE]
        ckbell record delete NAME…

      FIELD=VALUE has the type that the field is known to have. Otherwise it is text, or a number if it is
      written as one. FIELD:TYPE=VALUE names the type: string,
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
  private let sampler: Sampler
  /// Set when writing as this device.
  private let inbox: Inbox?

  init(_ call: Invocation) async throws {
    self.call = call
    let settings = try call.settings()
    let account = try call.account(in: settings)
    sampler = try call.sampler(for: account, in: settings)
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
      guard let path = call["file"] else {
        return try await write([RecordOperation(.forceUpdate, try await record(from: arguments))])
      }
      try await write(try await operations(saving: RecordInput.records(inFile: path)))
    case .delete:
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

  /// What is known of a type: from the schema file, or else from the records that have been seen or can be sampled.
  private func schema(for type: String) async -> ContainerSchema {
    guard !sampler.hasKnownSchema else { return sampler.schema(adding: []) }
    let isEverywhere = !call.has("zone") && call.operands[0].lowercased() == "query"
    let samples = try? await sampler.records(
      in: database.scope, zone: isEverywhere ? nil : zone, type: type)
    return sampler.schema(adding: samples?.map(\.record) ?? [])
  }

  private func record(from arguments: [String]) async throws -> Record {
    let inputs = try arguments.dropFirst().map(FieldInput.init)
    let known =
      inputs.contains { $0.type == nil }
      ? await schema(for: arguments[0]).type(named: arguments[0]) : nil
    var record = Record(name: call["name"] ?? RecordInput.newName(), type: arguments[0])
    for input in inputs {
      let field = known?.field(named: input.name)
      if input.type == .asset {
        let bytes = try Files.read(Files.expandingHome(input.text), atMost: Container.replyLimit)
        record.fields[input.name] = .asset(
          try await database.upload(bytes, field: input.name, recordType: arguments[0], in: zone))
      } else {
        record.fields[input.name] = try input.value(
          of: input.text, known: field, guessesNumbers: true)
      }
      if field?.isEncrypted == true { record.encryptedFields.insert(input.name) }
    }
    return record
  }

  /// A change tag guards a record that is here. For one that comes from elsewhere it means nothing.
  private func operations(saving records: [Record]) async throws -> [RecordOperation] {
    let tagged = records.filter { $0.changeTag != nil }.map(\.name)
    let existing = try await database.lookup(tagged, in: zone)
    return records.map { sent in
      var record = sent
      if existing[record.name] == nil { record.changeTag = nil }
      return RecordOperation(record.changeTag == nil ? .forceUpdate : .update, record)
    }
  }

  private func write(_ operations: [RecordOperation]) async throws {
    var status: Int32 = 0
    let place =
      "the \(database.scope.rawValue) database" + (zone.isDefault ? "" : ", zone \(zone.name)")
    for batch in operations.batches(of: 200) {
      let results =
        if let ledger = inbox?.ledger {
          try await OwnWrite.perform(batch, in: zone, of: database, noting: ledger)
        } else {
          try await database.modify(batch, in: zone)
        }
      for (operation, result) in zip(batch, results) {
        switch result {
        case .success(.saved(let record)):
          let detail =
            Terminal.showsOutput
            ? ": \(record.created == record.modified ? "created" : "updated") in \(place)" : ""
          call.report(record, "Saved \(record.name)\(detail)".printableLine)
        case .success(.deleted(let name)):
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
    var remaining = try call.count("limit") ?? .max
    let schema = await schema(for: type)
    let problems = SchemaCheck(schema).problems(ofQuery: predicate, type: type)
    if schema.isComplete, !problems.isEmpty { throw ValueError(problems.joined(separator: "\n")) }
    call.warn(problems)
    guard let filters = predicate.filters else { return }
    let known = schema.type(named: type)
    let isCoreData = CoreData.owns(zone) || (known?.name ?? type).hasPrefix(CoreData.prefix)
    var query = RecordQuery(recordType: type, filters: known?.typed(filters) ?? filters)
    if isCoreData { query = query.inCoreData(rootType: CoreData.prefixed(type)) }
    query.sorts = call["sort"].map { [sort(by: $0, isCoreData: isCoreData)] } ?? []
    // Core Data keeps nothing in a private default zone.
    let searched: ZoneID? =
      isCoreData && !call.has("zone") && database.scope == .private ? nil : zone
    var continuation: String?
    var isEmpty = true
    repeat {
      let page = try await waiting("Asking the server") {
        try await database.query(query, in: searched, limit: remaining, continuation: continuation)
      }
      page.records.prefix(remaining).forEach(show)
      (continuation, remaining, isEmpty) = (
        page.continuation, remaining - page.records.count, isEmpty && page.records.isEmpty
      )
    } while continuation != nil && remaining > 0
    if isEmpty, Terminal.showsOutput, !call.has("json") {
      Terminal.print("No \(type) in the \(database.scope.rawValue) database matches.")
    }
  }

  private func sort(by text: String, isCoreData: Bool) -> RecordQuery.Sort {
    let name = text.after(prefix: "-") ?? text
    let system: [String: QueryKey.SystemField] = [
      "creationDate": .createdTimestamp, "modificationDate": .modifiedTimestamp,
    ]
    return RecordQuery.Sort(
      system[name].map(QueryKey.system) ?? .field(isCoreData ? CoreData.prefixed(name) : name),
      isAscending: name == text)
  }

  private func show(_ record: Record) {
    let dates = [
      record.created.map { "created \($0.time.local())" },
      record.modified.map { "changed \($0.time.local())" },
    ]
    call.report(record, Command.text(of: record))
    if Terminal.showsOutput, !call.has("json") {
      Terminal.print([("  " + dates.compactMap(\.self).joined(separator: ", "), .dim)])
    }
  }
}
