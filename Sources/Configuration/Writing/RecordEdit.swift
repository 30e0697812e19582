import CloudKitModel
import FoundationEssentials
import Platform

/// The fields to write to one record. Every way of writing builds one, so the same rules hold for all.
package struct RecordEdit {
  /// An edit with all that the app's framework needs, whose files have yet to be uploaded.
  package struct Prepared: Sendable {
    /// It has only the fields to write.
    package var record: Record
    /// By field: the contents of a new file. Any other is copied from its address.
    package var files: [String: [UInt8]]
    package let dialect: Dialect
  }

  /// Core Data moves a longer value into a file.
  private static let inlineLimit = 750_000

  /// Whether a field that the schema file lacks is refused, as opposed to left to the server.
  package var keepsToSchema: Bool = true
  /// What a record that has been given no name is named by.
  package var newKey: UUID = UUID()
  /// The fields as they were given, by their server's names.
  package private(set) var values: [String: FieldValue] = [:]

  private let type: KnownType
  private let base: Record?
  private let name: String?
  private let knownNames: [String]
  private let zone: LocalZone
  private var encrypted: Set<String> = []
  private var files: [String: [UInt8]] = [:]

  /// - Parameters:
  ///   - base: `nil` for a record that is new, or cannot be read.
  ///   - name: `nil` leaves a new record's name to its dialect.
  package init(
    of base: Record?, named name: String?, type: KnownType, zone: LocalZone = LocalZone()
  ) {
    self.base = base
    self.name = name
    self.type = type
    self.zone = zone
    knownNames = (type.fieldNames + (base?.fields.keys.sorted() ?? [])).distinct
  }

  private var dialect: Dialect {
    type.isOutsideAppsStore ? .plain : Dialect(ofType: type.name, fields: knownNames + values.keys)
  }

  package func serverName(of typed: String) -> String {
    knownNames.contains(typed) ? typed : dialect.serverName(of: typed)
  }

  package mutating func set(
    _ input: FieldInput, syntax: ValueSyntax = .argument,
    fill: (String) throws -> ValueReader.Piece = ValueReader.Piece.typed
  ) throws {
    if input.type == .json {
      let json: JSON
      do { json = try JSON(parsing: input.text) } catch {
        throw WriteRefusal(input.name, .notJSON(error))
      }
      return try set(input.name, to: json, namesType: true)
    }
    let field = try checkedName(input.name, namesType: input.type != nil)
    let value = try reader(of: field, syntax).value(
      of: input.text, as: input.type?.fieldType, fill: fill)
    try put(value, in: field, namesType: input.type != nil)
  }

  /// - Parameter json: A plain value, or `{"value": …, "type": …}`.
  package mutating func set(_ typed: String, to json: JSON, namesType: Bool = false) throws {
    let isTyped = namesType || json["type"] != .null
    let field = try checkedName(typed, namesType: isTyped)
    try put(reader(of: field, .argument).value(of: json), in: field, namesType: isTyped)
    if json["isEncrypted"].isTrue { encrypted.insert(field) }
  }

  package mutating func attach(_ contents: [UInt8], to typed: String) throws {
    let field = try checkedName(typed, namesType: true)
    let isList = known(field)?.isList == true
    try put(isList ? .list(.asset, [.newFile]) : .newFile, in: field, namesType: true)
    files[field] = contents
  }

  /// Throws if a placeholder in the value of `field` is a slip, or the schema file lacks it.
  package func check(placeholder: String, in field: String) throws(WriteRefusal) {
    guard !knownNames.contains(serverName(of: placeholder)) else { return }
    if type.declared != nil {
      let suggestion = placeholder.suggestion(among: plainNames)
      throw WriteRefusal(
        field,
        .placeholderNotInSchema(
          placeholder, type: CoreData.plain(type.name), suggestion: suggestion))
    }
    if let known = CoreData.plain(placeholder).slip(among: plainNames) {
      throw WriteRefusal(field, .placeholderSlip(placeholder, for: known))
    }
  }

  /// - Parameter now: By the server's clock.
  package func prepared(at now: Timestamp) throws -> Prepared {
    var record = Record(name: name ?? newKey.uuidString, type: type.name)
    // What has no known type, and is not there, needs no clearing.
    record.fields = values.filter { !$0.value.isRemoval || $0.value.typeName != nil }
    var prepared = Prepared(record: record, files: files, dialect: dialect)
    switch dialect {
    case .plain: break
    case .coreData: addCoreDataFields(to: &prepared)
    case .sqliteData:
      prepared.record = try SQLiteDataRow(type: type, base: base).completing(
        record, isNamed: name != nil, at: now)
    }
    for (field, value) in prepared.record.fields where isEncrypted(field, holding: value) {
      prepared.record.encryptedFields.insert(field)
    }
    return prepared
  }

  /// Whether `record` has all that was given. A file is taken for the same, since only the server could tell.
  package func isHeld(by record: Record) -> Bool {
    values.allSatisfy { field, value in
      files[field] == nil
        ? record.fields[field]?.plainText ?? "" == value.plainText : record.fields[field] != nil
    }
  }

  /// The arguments of the edit that takes this one back.
  package var undo: [String] {
    values.sorted { $0.key < $1.key }.compactMap { field, value in
      let old = base?.fields[field]
      guard old != nil || value.typeName != nil else { return nil }
      return FieldInput.argument(setting: field, to: old ?? .removal(ofType: value.typeName))
    }
  }

  // MARK: Names

  private var plainNames: [String] {
    knownNames.filter { !dialect.isBookkeeping($0, beside: knownNames) }.map(CoreData.plain)
  }

  private func known(_ field: String) -> ContainerSchema.Field? {
    let own = base?.fields[field].flatMap { ContainerSchema.Field(name: field, holding: $0) }
    guard let known = type.field(named: field) else { return own }
    // A whole number in this record says less than a fraction in another.
    return known.isGuessed && !(known.type == .double && own?.type == .int64) ? own ?? known : known
  }

  private func checkedName(_ typed: String, namesType: Bool) throws(WriteRefusal) -> String {
    let field = serverName(of: typed)
    let isBookkeeping = dialect.isBookkeeping(field, beside: knownNames)
    if keepsToSchema, let declared = type.declared,
      !declared.fields.contains(where: { $0.name == field })
    {
      throw WriteRefusal(
        field,
        .notInSchema(
          type: CoreData.plain(type.name), suggestion: typed.suggestion(among: plainNames)))
    }
    if !namesType, !isBookkeeping, !knownNames.contains(field),
      let known = CoreData.plain(typed).slip(among: plainNames)
    {
      throw WriteRefusal(field, .slip(for: known))
    }
    return field
  }

  // MARK: Values

  private func reader(of field: String, _ syntax: ValueSyntax) -> ValueReader {
    var reader = ValueReader(
      field, known: known(field), holding: base?.fields[field], syntax: syntax, zone: zone)
    reader.allowsWidening = dialect == .plain
    return reader
  }

  private mutating func put(_ given: FieldValue, in field: String, namesType: Bool)
    throws(WriteRefusal)
  {
    var value = given
    let isUntouched = value == base?.fields[field]
    if !isUntouched {
      try checkBookkeeping(value, in: field, namesType: namesType)
      try checkType(of: value, in: field)
      if holdsUUID(field), let text = value.string { value = try uuid(text, in: field) }
    }
    values[field] = value
  }

  /// A copy brings its own bookkeeping. Anything else would keep the app from reading the record.
  private func checkBookkeeping(_ value: FieldValue, in field: String, namesType: Bool)
    throws(WriteRefusal)
  {
    guard dialect != .plain, dialect.isBookkeeping(field, beside: knownNames) else { return }
    if field == CoreData.entityField {
      let entities = type.samples.compactMap(\.displayType) + [CoreData.plain(type.name)]
      if base == nil, namesType || entities.contains(value.plainText) { return }
    } else if namesType, !keepsToSchema {
      return
    }
    throw WriteRefusal(field, .bookkeeping)
  }

  /// A plain record's field may change its type where no schema says otherwise, if that is asked for.
  private func checkType(of value: FieldValue, in field: String) throws(WriteRefusal) {
    guard let known = known(field), !known.isGuessed || dialect != .plain, !value.isRemoval,
      !known.accepts(value)
    else { return }
    throw WriteRefusal(
      field, .otherType(found: value.typeName ?? "of no type", expected: known.spelling))
  }

  private func holdsUUID(_ field: String) -> Bool {
    guard dialect != .plain else { return false }
    let texts = ([base].compactMap(\.self) + type.samples).lazy.compactMap {
      $0.fields[field]?.string
    }
    return texts.first != nil && texts.allSatisfy { UUID(uuidString: $0) != nil }
  }

  private func uuid(_ text: String, in field: String) throws(WriteRefusal) -> FieldValue {
    if text.isEmpty { return .removal(ofType: FieldType.string.rawValue) }
    guard UUID(uuidString: text) != nil else { throw WriteRefusal(field, .notUUID) }
    return .string(dialect == .sqliteData ? text.lowercased() : text)
  }

  private func isEncrypted(_ field: String, holding value: FieldValue) -> Bool {
    if encrypted.contains(field) || base?.encryptedFields.contains(field) == true { return true }
    if type.field(named: field)?.isEncrypted == true { return true }
    return dialect == .sqliteData && value.typeName != FieldType.asset.rawValue
  }

  private func addCoreDataFields(to prepared: inout Prepared) {
    if base == nil, values[CoreData.entityField] == nil {
      prepared.record.fields[CoreData.entityField] = .string(CoreData.plain(type.name))
    }
    for (field, value) in values {
      guard let file = dialect.overflowFile(of: field), values[file] == nil else { continue }
      if let text = value.string, text.utf8.count > Self.inlineLimit {
        prepared.record.fields[field] = .string("")
        prepared.record.fields[file] = .newFile
        prepared.files[file] = Array(text.utf8)
      } else if base?.fields[file] != nil {
        // The old file would count again as soon as the field is empty.
        prepared.record.fields[file] = .removal(ofType: FieldType.asset.rawValue)
      }
    }
  }
}

extension FieldValue {
  /// Stands for a file until that has been uploaded.
  fileprivate static let newFile = FieldValue(json: [
    "value": [:] as JSON, "type": FieldType.asset.rawValue,
  ])
}
