import CloudKitClient
import CloudKitModel
import Configuration
import Desktop
import Feeds
import Inbox
import Platform
import Vocabulary

/// Sends the writes of `ckbell record` to one zone, and reports on each. One that fails stops no other.
@MainLoop
struct RecordSender {
  let call: Invocation
  let database: CloudDatabase
  let zone: ZoneID
  /// For the records that are written as this device.
  let writer: Writer?
  /// Of the command that has called ckbell, if its record is in this account.
  let run: CommandRun?

  /// Returns whether all succeeded.
  func send(_ operations: [RecordOperation]) async throws -> Bool {
    var isAllWritten = true
    var rest = operations[...]
    while !rest.isEmpty {
      var room = Writer.bytesInRequest
      let batch = rest.prefix(Writer.writesInRequest).prefix { operation in
        defer { room -= operation.record.approximateSize }
        return room > 0 && isOwn(operation) == rest.first.map(isOwn)
      }
      rest = rest.dropFirst(batch.count)
      for (operation, result) in zip(batch, try await results(of: Array(batch))) {
        if case .failure = result { isAllWritten = false }
        try report(result, of: operation)
      }
    }
    return isAllWritten
  }

  func report(failure error: any Error, of record: Record) {
    let isDenied = (error as? CloudKitError)?.code == .accessDenied
    let advice =
      isDenied ? ". " + CloudKitError.permissionAdvice(type: record.type, in: database.scope) : ""
    let force =
      Self.isConflict(error) ? ". It has changed since. To overwrite that, add --force" : ""
    call.console.printError("ckbell: \(record.name): \(error)\(advice)\(force)")
  }

  private func address(of operation: RecordOperation) -> RecordAddress {
    RecordAddress(database: database.scope, zone: zone, name: operation.record.name)
  }

  /// A command's write to its own record must not set the command off again.
  private func isOwn(_ operation: RecordOperation) -> Bool {
    call.has("as-this-device") || run?.address == address(of: operation)
  }

  private func results(of batch: [RecordOperation]) async throws -> [Result<
    RecordChange, any Error
  >] {
    if let writer, isOwn(batch[0]) { return try await writeAsThisDevice(batch, with: writer) }
    do {
      return try await database.modify(batch, in: zone, isAtomic: false).map {
        $0.mapError { $0 as any Error }
      }
    } catch let error as CloudKitError where error.code == .badRequest {
      // One record can spoil a whole request, so the halves are tried until it is found.
      guard batch.count > 1 else { return [.failure(error)] }
      let half = batch.count / 2
      return try await results(of: Array(batch[..<half])) + results(of: Array(batch[half...]))
    }
  }

  private func report(_ result: Result<RecordChange, any Error>, of operation: RecordOperation)
    throws
  {
    let run = run?.address == address(of: operation) ? run : nil
    switch result {
    case .success(.saved(let record)):
      let verb = record.created == record.modified ? "created" : "updated"
      let place =
        "the \(database.scope.rawValue) database" + (zone.isDefault ? "" : ", zone \(zone.name)")
      let detail = call.isForPerson ? ": \(verb) in \(place)" : ""
      call.report(record, "Saved \(record.name)\(detail)".printableLine)
      try run?.noteWriting(changeTag: record.changeTag)
    case .success(.deleted(let name)):
      call.report(["recordName": name, "deleted": true] as JSON, "Deleted \(name)".printableLine)
    case .failure(let error):
      report(failure: error, of: operation.record)
      if Self.isConflict(error) { try run?.noteConflict() }
    }
  }

  private static func isConflict(_ error: any Error) -> Bool {
    error as? AgentError == .conflict || (error as? CloudKitError)?.code == .conflict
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
      if operation.kind == .create, base != nil {
        return .failure(CommandFault.createdAlready(operation.record.name))
      }
      return operation.kind == .update && base?.changeTag != operation.record.changeTag
        ? .failure(AgentError.conflict) : nil
    }
    let sent = results.indices.filter { results[$0] == nil }
    let writes = sent.map { index in
      let operation = operations[index]
      return Write(
        at: address(of: operation), on: found[operation.record.name],
        operation.kind == .forceDelete ? .delete : .save(operation.record))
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
