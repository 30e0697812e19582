import AgentAPI
import CloudKitClient
import CloudKitModel
import Configuration
import Feeds
import FoundationEssentials
import Inbox
import Platform
import Vocabulary

extension RecordTool {
  /// A record type as it was typed, under the server's names.
  private struct Destination {
    let type: String
    let known: ContainerSchema.RecordType?
    /// Whether Core Data's prefix was left out of the type, and so of its fields.
    let addsPrefix: Bool

    func name(ofField typed: String) -> String {
      addsPrefix ? known?.field(named: typed)?.name ?? CoreData.prefixed(typed) : typed
    }
  }

  /// `record save TYPE FIELD=VALUE…`
  func save(type: String, fields inputs: [FieldInput]) async throws {
    let destination = try await destination(of: type)
    var record = Record(name: call["name"] ?? UUID().uuidString, type: destination.type)
    for input in inputs {
      let name = destination.name(ofField: input.name)
      let field = destination.known?.field(named: name)
      if input.type == .asset {
        // The server refuses a file long before this cuts it short.
        let bytes = try Files.read(Files.expandingHome(input.text), atMost: Container.replyLimit)
        record.fields[name] = .asset(
          try await database.upload(
            bytes, field: name, recordType: destination.type, in: zone))
      } else {
        record.fields[name] = try input.value(of: input.text, known: field, guessesNumbers: true)
      }
      if field?.isEncrypted == true || input.isMarkedEncrypted {
        record.encryptedFields.insert(name)
      }
    }
    try await save([(record, destination)])
  }

  /// `record save --file FILE`
  func save(_ entries: [RecordFile.Entry]) async throws {
    var destinations: [String: Destination] = [:]
    for type in Set(entries.map(\.type)) { destinations[type] = try await destination(of: type) }
    let records = entries.compactMap { entry in
      destinations[entry.type].map { (record(from: entry, for: $0), $0) }
    }
    try await save(records)
    if entries.isEmpty, call.isForPerson { call.console.print("The file holds no record.") }
  }

  private func destination(of type: String) async throws -> Destination {
    let known = try await schema(for: type, sampling: zone).type(named: type)
    guard let known, known.name.hasPrefix(CoreData.prefix) else {
      return Destination(type: type, known: known, addsPrefix: false)
    }
    // Nothing goes into the app's own store unless its zone is named.
    if isZoneOpen {
      call.warn([
        "the app keeps \(known.name) in Core Data's zone. To save there, add: --zone \(CoreData.zone.name)"
      ])
    }
    if known.name == type { return Destination(type: type, known: known, addsPrefix: false) }
    return CoreData.owns(zone)
      ? Destination(type: CoreData.prefixed(type), known: known, addsPrefix: true)
      : Destination(type: type, known: nil, addsPrefix: false)
  }

  private func record(from entry: RecordFile.Entry, for destination: Destination) -> Record {
    var record = Record(name: entry.name ?? UUID().uuidString, type: destination.type)
    record.changeTag = entry.changeTag
    for (typed, content) in entry.fields {
      let name = destination.name(ofField: typed)
      let field = destination.known?.field(named: name)
      record.fields[name] = FieldValue(bareOrTyped: content, known: field)
      if content["isEncrypted"].isTrue || field?.isEncrypted == true {
        record.encryptedFields.insert(name)
      }
    }
    return record
  }

  private func save(_ records: [(record: Record, destination: Destination)]) async throws {
    let inDoubt = records.filter { $0.record.changeTag != nil || $0.destination.addsPrefix }
    let existing = try await database.lookup(inDoubt.map(\.record.name), in: zone)
    let operations = records.map { sent, destination in
      var record = sent
      if existing[record.name] == nil {
        // A change tag from another database guards nothing here.
        record.changeTag = nil
        // Core Data needs the entity's name, which in a record that exists may be a subclass's.
        if destination.addsPrefix, record.fields[CoreData.entityField] == nil {
          record.fields[CoreData.entityField] = .string(CoreData.plain(destination.type))
        }
      }
      return RecordOperation(record.changeTag == nil ? .forceUpdate : .update, record)
    }
    guard try await write(operations) else { throw Exit(status: 1) }
  }

  /// Reports on each operation, and returns whether all succeeded.
  func write(_ operations: [RecordOperation]) async throws -> Bool {
    var hasFailed = false
    let place =
      "the \(database.scope.rawValue) database" + (zone.isDefault ? "" : ", zone \(zone.name)")
    for batch in operations.batches(of: 200) {
      let results =
        if let writer { try await writeAsThisDevice(batch, with: writer) } else {
          try await database.modify(batch, in: zone).map { $0.mapError { $0 as any Error } }
        }
      for (operation, result) in zip(batch, results) {
        switch result {
        case .success(.saved(let record)):
          let verb = record.created == record.modified ? "created" : "updated"
          let detail = call.isForPerson ? ": \(verb) in \(place)" : ""
          call.report(record, "Saved \(record.name)\(detail)".printableLine)
        case .success(.deleted(let name)):
          call.report(
            ["recordName": name, "deleted": true] as JSON, "Deleted \(name)".printableLine)
        case .failure(let error):
          let isDenied = (error as? CloudKitError)?.code == .accessDenied
          let advice =
            isDenied
            ? ". " + CloudKitError.permissionAdvice(type: operation.record.type, in: database.scope)
            : ""
          call.console.printError("ckbell: \(operation.record.name): \(error)\(advice)")
          hasFailed = true
        }
      }
    }
    return !hasFailed
  }

  /// Each write is based on the record as it is found just before, which the agent then judges.
  private func writeAsThisDevice(_ operations: [RecordOperation], with writer: Writer) async throws
    -> [Result<RecordChange, any Error>]
  {
    let found = try await database.lookup(operations.map(\.record.name), in: zone)
    var results: [Result<RecordChange, any Error>?] = operations.map { operation in
      let base = found[operation.record.name]
      if operation.kind == .forceDelete, base == nil {
        return .failure(CloudKitError(.notFound, "Record not found"))
      }
      return operation.kind == .update && base?.changeTag != operation.record.changeTag
        ? .failure(AgentError.conflict) : nil
    }
    let sent = results.indices.filter { results[$0] == nil }
    let writes = sent.map { index in
      let record = operations[index].record
      let isDeletion = operations[index].kind == .forceDelete
      let address = RecordAddress(database: database.scope, zone: zone, name: record.name)
      return Write(at: address, on: found[record.name], isDeletion ? .delete : .save(record))
    }
    for (index, (write, result)) in zip(sent, zip(writes, try await writer.perform(writes))) {
      results[index] = Result {
        try result.own(for: write) ?? write.edit.map(RecordChange.saved)
          ?? .deleted(name: write.address.name)
      }
    }
    return results.compactMap(\.self)
  }
}
