import CloudKitClient
import CloudKitModel
import Configuration
import Feeds
import FoundationEssentials
import Platform

/// `record save`. All of the input is checked before anything is written.
@MainLoop
struct RecordSaver {
  let tool: RecordTool

  private var call: Invocation { tool.call }
  private var database: CloudDatabase { tool.database }
  private var now: Timestamp { ServerTime(of: tool.container, clock: SystemClock()).estimate }

  /// `record save TYPE FIELD=VALUE…`
  func save(type typed: String, fields inputs: [FieldInput]) async throws {
    let zone = try await tool.zone()
    let base = try await existing(call["name"].map { [$0] } ?? [], in: zone).values.first
    let type = try await destination(of: typed, in: zone, beside: base.map { [$0] } ?? [])
    var edit = RecordEdit(of: base, named: call["name"], type: type)
    edit.keepsToSchema = false
    if let text = call["once"] {
      guard let key = UUID(uuidString: text) else {
        throw ValueError("--once: '\(text)' is not a UUID. Make one with: uuidgen")
      }
      edit.newKey = key
    }
    for input in inputs {
      if input.type == .asset, !input.text.isEmpty {
        // The server refuses a file long before this cuts it short.
        let contents = try Files.read(Files.expandingHome(input.text), atMost: Container.replyLimit)
        try edit.attach(contents, to: input.name)
      } else {
        try edit.set(input, syntax: call.has("lines") ? .editor : .argument)
      }
    }
    let prepared = try edit.prepared(at: now)
    if call.has("create-zone"), !zone.isDefault { try await database.createZone(zone) }
    // A SQLiteData row is named after its key, which another may have.
    let isKeyed = call["name"] == nil && type.dialect == .sqliteData
    if call.has("once") || isKeyed,
      let found = try await existing([prepared.record.name], in: zone).values.first
    {
      guard call.has("once"), edit.isHeld(by: found) else {
        throw isKeyed ? CommandFault.keyTaken(found.name) : .createdAlready(found.name)
      }
      return call.report(found, "Saved \(found.name) already".printableLine)
    }
    let record = try await database.storingFiles(of: prepared, in: zone)
    let operation = RecordOperation(call.has("once") || isKeyed ? .create : .forceUpdate, record)
    guard try await tool.sender(to: zone).send([operation]) else {
      throw Exit(status: 1)
    }
  }

  /// `record save --file FILE`
  func save(_ file: RecordFile) async throws {
    if file.entries.isEmpty, call.isForPerson { call.console.print("The file holds no record.") }
    var planned: [(zone: ZoneID, edits: [RecordEdit.Prepared])] = []
    for (zone, entries) in try await entriesByZone(of: file) {
      planned.append((zone, try await edits(for: entries, of: file, in: zone)))
    }
    var isAllWritten = true
    for (zone, edits) in planned {
      let isFromFile = !call.has("zone") && database.scope == .private
      if call.has("create-zone") || isFromFile, !zone.isDefault,
        try await !database.zones().contains(where: { $0.name == zone.name })
      {
        try await database.createZone(zone)
      }
      for batch in Self.targetsFirst(edits).batches(of: 200) where try await !send(batch, to: zone)
      {
        isAllWritten = false
      }
    }
    guard isAllWritten else { throw Exit(status: 1) }
  }

  private func entriesByZone(of file: RecordFile) async throws -> [(ZoneID, [RecordFile.Entry])] {
    var zones: [ZoneID?: ZoneID] = [:]
    var numbers: [RecordAddress: Int] = [:]
    for entry in file.entries {
      if let own = entry.zone, CoreData.owns(own), !call.has("zone"), database.scope != .public {
        throw file.mistake(RecordFile.Flaw.needsZoneOption(own), inRecord: entry.number)
      }
      let zone =
        if let known = zones[entry.zone] { known } else { try await tool.zone(or: entry.zone) }
      zones[entry.zone] = zone
      guard let name = entry.name else { continue }
      let address = RecordAddress(database: database.scope, zone: zone, name: name)
      if let first = numbers.updateValue(entry.number, forKey: address) {
        throw file.mistake(RecordFile.Flaw.repeated(name, first: first), inRecord: entry.number)
      }
    }
    return file.entries.grouped(by: { zones[$0.zone] ?? .default }).map { ($0, $1) }
  }

  private func edits(for entries: [RecordFile.Entry], of file: RecordFile, in zone: ZoneID)
    async throws
    -> [RecordEdit.Prepared]
  {
    var types: [String: KnownType] = [:]
    var edits: [RecordEdit.Prepared] = []
    // The entries' numbers, for new rows that are named after their keys.
    var keyed: [String: Int] = [:]
    let localZone = LocalZone()
    for batch in entries.batches(of: 200) {
      let found = try await existing(batch.compactMap(\.name), in: zone)
      for entry in batch {
        let type =
          if let known = types[entry.type] { known } else {
            try await destination(of: entry.type, in: zone, beside: [])
          }
        types[entry.type] = type
        let base = entry.name.flatMap { found[$0] }
        var edit = RecordEdit(of: base, named: entry.name, type: type, zone: localZone)
        edit.keepsToSchema = false
        do {
          for (field, content) in try entry.fields { try edit.set(field, to: content) }
          var prepared = try edit.prepared(at: now)
          prepared.record.parent = entry.parent ?? prepared.record.parent
          prepared.record.moveReferences(from: entry.zone, to: zone)
          // A change tag from another database guards nothing here.
          prepared.record.changeTag = base == nil || call.has("force") ? nil : entry.changeTag
          edits.append(prepared)
          let name = prepared.record.name
          if entry.name == nil, type.dialect == .sqliteData,
            let first = keyed.updateValue(entry.number, forKey: name)
          {
            throw RecordFile.Flaw.repeated(name, first: first)
          }
        } catch {
          throw file.mistake(error, inRecord: entry.number)
        }
      }
    }
    let taken = try await existing(Array(keyed.keys), in: zone)
    if let (name, number) = keyed.filter({ taken[$0.key] != nil }).min(by: { $0.value < $1.value })
    {
      throw file.mistake(CommandFault.keyTaken(name), inRecord: number)
    }
    return edits
  }

  private func send(_ edits: [RecordEdit.Prepared], to zone: ZoneID) async throws -> Bool {
    let sender = tool.sender(to: zone)
    var operations: [RecordOperation] = []
    for edit in edits {
      do {
        let record = try await database.storingFiles(of: edit, in: zone)
        operations.append(RecordOperation(record.changeTag == nil ? .forceUpdate : .update, record))
      } catch {
        sender.report(failure: error, of: edit.record)
      }
    }
    return try await sender.send(operations) && operations.count == edits.count
  }

  /// Whoever may write need not be allowed to read.
  private func existing(_ names: [String], in zone: ZoneID) async throws -> [String: Record] {
    let answers = await tool.container.lookUp(
      names.map { RecordAddress(database: database.scope, zone: zone, name: $0) })
    var found: [String: Record] = [:]
    for (address, answer) in answers where (answer.fault as? CloudKitError)?.code != .accessDenied {
      found[address.name] = try answer.get()
    }
    return found
  }

  /// The type as it was typed, under the server's name.
  private func destination(of typed: String, in zone: ZoneID, beside records: [Record]) async throws
    -> KnownType
  {
    let (schema, samples) = try await tool.knowledge(of: typed, sampling: zone)
    var name = typed
    if let known = schema.type(named: typed), known.dialect == .coreData {
      // Nothing goes into the app's own store unless its zone is named.
      if tool.isZoneOpen {
        call.warn([
          "the app keeps \(known.name) in Core Data's zone. To save there, add: --zone \(CoreData.zone.name)"
        ])
      }
      guard CoreData.owns(zone) || database.scope == .public else {
        return KnownType(name: typed, schema: nil, records: [], isOutsideAppsStore: true)
      }
      name = known.name
    }
    let type = KnownType(name: name, schema: schema, records: records + samples)
    if type.dialect == .sqliteData, zone.isDefault {
      let zones = type.samples.compactMap(\.zone?.name).filter { $0 != ZoneID.default.name }
      throw ValueError(
        "The app reads \(name) only in its own zone. Add: --zone \(zones.first ?? "NAME")")
    }
    return type
  }

  /// The server refuses a record whose parent, or a target that it validates, is not there yet.
  private static func targetsFirst(_ edits: [RecordEdit.Prepared]) -> [RecordEdit.Prepared] {
    var waiting = Dictionary(edits.indices.map { (edits[$0].record.name, $0) }) { first, _ in first
    }
    var ordered: [RecordEdit.Prepared] = []
    for edit in edits {
      var path = waiting.removeValue(forKey: edit.record.name).map { [$0] } ?? []
      while let index = path.last {
        if let target = edits[index].record.requiredTargets.first(where: { waiting[$0] != nil }),
          let next = waiting.removeValue(forKey: target)
        {
          path.append(next)
        } else {
          ordered.append(edits[path.removeLast()])
        }
      }
    }
    return ordered
  }
}

extension Record {
  fileprivate var requiredTargets: [String] {
    let references = fields.values.flatMap(\.members).compactMap(\.reference)
    return ([parent].compactMap(\.self) + references.filter { $0.action != Reference.Action.none })
      .map(\.recordName)
  }

  /// What pointed into the record's old zone, perhaps another user's, points into its new one.
  fileprivate mutating func moveReferences(from old: ZoneID?, to new: ZoneID) {
    func moved(_ reference: Reference) -> Reference {
      var result = reference
      if let zone = reference.zone, zone.name == old?.name { result.zone = new }
      return result
    }
    func moved(_ value: FieldValue) -> FieldValue {
      if case .list(.reference, let members) = value {
        return .list(.reference, members.map(moved))
      }
      return value.reference.map { .reference(moved($0)) } ?? value
    }
    parent = parent.map(moved)
    fields = fields.mapValues(moved)
  }
}
