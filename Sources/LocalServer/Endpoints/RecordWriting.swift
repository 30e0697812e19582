import CloudKitModel
import FoundationEssentials
import Platform

/// What one write did to one record.
struct Write {
  let reason: ChangeReason
  /// The new state, or the last one of a deleted record.
  let record: Record
}

extension APICall {
  private static let needsTag: Set<String> = ["update", "replace", "delete"]
  private static let operationTypes = needsTag.union([
    "create", "forceUpdate", "forceReplace", "forceDelete",
  ])

  func modifyRecords() throws -> JSON {
    _ = try signedInUser()
    let zone = try zone(body["zoneID"])
    let operations = try validatedOperations(in: zone)
    let isAtomic = !zone.id.isDefault && body["atomic"] != .bool(false)
    var writes: [Write] = []
    var entries: [JSON] = []
    struct Rollback: Error {}
    do {
      try store.database.transaction {
        entries = try operations.map { operation in
          try entry(for: ["recordName": operation["record"]["recordName"]]) {
            try perform(operation, in: zone, writes: &writes)
          }
        }
        if isAtomic, entries.contains(where: { CloudKitError(json: $0) != nil }) {
          throw Rollback()
        }
      }
    } catch is Rollback {
      let failed = try entries.map { result in
        try CloudKitError(json: result) != nil
          ? result
          : entry(for: ["recordName": result["recordName"]]) {
            throw CloudKitError(.atomicError, "another operation in this atomic batch failed")
          }
      }
      return ["records": failed]
    }
    if !writes.isEmpty { try cloud.announce(writes, in: zone, except: clientID) }
    return ["records": entries]
  }

  /// These mistakes fail the whole request.
  private func validatedOperations(in zone: StoredZone) throws -> [JSON] {
    let operations = try batch("operations")
    let names = operations.compactMap { $0["record"]["recordName"].string }
    func require(_ condition: Bool, _ reason: @autoclosure () -> String) throws {
      if !condition { throw CloudKitError(.badRequest, reason()) }
    }
    try require(
      !(zone.id.isDefault && body["atomic"].isTrue),
      "atomic operations are not supported in the default zone")
    try require(Set(names).count == names.count, "a request may hold one operation for each record")
    for operation in operations {
      let type = operation["operationType"].string ?? ""
      let record = operation["record"]
      try require(Self.operationTypes.contains(type), "unknown operationType '\(type)'")
      try require(
        type == "create" || record["recordName"].string != nil,
        "missing required field 'recordName'")
      try require(
        !Self.needsTag.contains(type) || record["recordChangeTag"].string != nil,
        "missing required field 'recordChangeTag'")
      for (name, field) in record["fields"].object ?? [:] {
        try require(field.object?["value"] != nil, "field '\(name)' must be an object with a value")
        if case .unrecognized(_, let value) = FieldValue(json: field) {
          try require(
            value == .null || value == .array([]),
            "the value of field '\(name)' does not fit its type")
        }
        try require(
          !(zone.isPublic && field["isEncrypted"].isTrue),
          "the public database has no encrypted fields")
        try require(
          !field["isEncrypted"].isTrue || field["type"] != .null,
          "the encrypted field '\(name)' needs a type")
      }
    }
    return operations
  }

  private func perform(_ operation: JSON, in zone: StoredZone, writes: inout [Write]) throws -> JSON
  {
    let type = operation["operationType"].string ?? ""
    var sent = operation["record"]
    sent["recordName"] = .string(sent["recordName"].string ?? UUID().uuidString)
    guard let incoming = Record(json: sent), (1...255).contains(incoming.name.utf8.count) else {
      throw CloudKitError(.badRequest, "a record name has 1 to 255 bytes")
    }
    let stored = try store.record(named: incoming.name, in: zone)
    if type == "create", stored?.record != nil {
      throw CloudKitError(.exists, "record to insert already exists")
    }
    if Self.needsTag.contains(type) || type == "forceDelete", stored?.record == nil {
      throw CloudKitError(.notFound, "Record not found")
    }
    try require(stored?.record == nil ? .create : .write, on: stored?.record ?? incoming, in: zone)
    if Self.needsTag.contains(type), stored?.record?.changeTag != incoming.changeTag {
      throw CloudKitError(.conflict, "client oplock error updating record")
    }
    if type.lowercased().hasSuffix("delete") {
      try delete(incoming.name, in: zone, writes: &writes)
      return ["recordName": incoming.name, "deleted": true]
    }
    let record = try save(
      incoming, over: stored, in: zone, keepingFields: type.lowercased().hasSuffix("update"))
    writes.append(Write(reason: stored?.record == nil ? .created : .updated, record: record))
    var shown = record
    if !mayRead(record, in: zone) { shown.fields = [:] }
    return present(shown, in: zone, options: operation)
  }

  private func save(
    _ incoming: Record, over stored: StoredRecord?, in zone: StoredZone, keepingFields: Bool
  )
    throws -> Record
  {
    let old = stored?.record
    guard let type = old?.type ?? incoming.type?.nonEmpty, incoming.type ?? type == type else {
      throw CloudKitError(.badRequest, "a record needs a recordType, which cannot change")
    }
    var record = Record(
      name: incoming.name, type: type, fields: keepingFields ? old?.fields ?? [:] : [:])
    do { _ = try cloud.recordType(named: type) } catch {
      throw CloudKitError(.badRequest, "Cannot create new type \(type) in this schema")
    }
    for (name, value) in incoming.fields {
      if value.bareValue == .null {
        record.fields[name] = nil
      } else {
        let storable = try cloud.storable(
          value, in: name, ofType: type, isEncrypted: incoming.encryptedFields.contains(name),
          replacing: old?.fields[name])
        record.fields[name] = try storable.mappingAssets(cloud.accepted)
      }
    }
    record.otherMembers["parent"] =
      incoming.otherMembers["parent"] ?? (keepingFields ? old?.otherMembers["parent"] : nil)
    record.encryptedFields = (old?.encryptedFields ?? []).subtracting(incoming.fields.keys)
      .union(incoming.encryptedFields)
    guard record.fields.json.bytes.count <= 1 << 20 else {
      throw CloudKitError(.badRequest, "the record passes the limit of 1 MB")
    }
    for target in record.references(.validate)
    where try store.record(named: target, in: zone)?.record == nil {
      throw CloudKitError(.validatingReference, "the referenced record \(target) does not exist")
    }
    let sequence = try store.nextSequence()
    let time = time(after: stored)
    record.modified = Record.Stamp(time: time, user: caller.user, device: clientID ?? "2")
    record.created = old?.created ?? record.modified
    record.changeTag = String(time.milliseconds, radix: 36) + String(sequence, radix: 36)
    try store.write(record, named: record.name, type: type, in: zone, sequence: sequence, at: time)
    return record
  }

  /// Also deletes the records that refer to it with `DELETE_SELF`.
  private func delete(_ name: String, in zone: StoredZone, writes: inout [Write]) throws {
    var pending = [name]
    while let name = pending.popLast() {
      guard let stored = try store.record(named: name, in: zone), let record = stored.record else {
        continue
      }
      try store.write(
        nil, named: name, type: record.type ?? "", in: zone, sequence: try store.nextSequence(),
        at: time(after: stored))
      writes.append(Write(reason: .deleted, record: record))
      pending += try store.dependents(of: name, in: zone)
    }
  }

  /// No two states of a record share a time.
  private func time(after stored: StoredRecord?) -> Timestamp {
    stored.map { max(cloud.now, $0.modified + .milliseconds(1)) } ?? cloud.now
  }
}
