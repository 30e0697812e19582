import CloudKitModel

/// Gives a write what SQLiteData needs to take it: the row's name, its parent, and newer stamps.
struct SQLiteDataRow {
  let type: KnownType
  /// `nil` for a new row.
  let base: Record?

  private var samples: [Record] { [base].compactMap(\.self) + type.samples }

  func completing(_ edit: Record, isNamed: Bool, at now: Timestamp) throws(WriteRefusal) -> Record {
    var record = edit
    try addKey(to: &record, isNamed: isNamed)
    try addParent(to: &record)
    addStamps(to: &record, at: now)
    return record
  }

  /// The column whose value stands in the names of the rows.
  private var keyColumn: String {
    let columns = samples.lazy.compactMap { sample in
      SQLiteData.parts(ofName: sample.name).flatMap { sample.columns(holding: $0.key).nonEmpty }
    }
    return columns.first.map { $0.contains("id") ? "id" : $0[0] } ?? "id"
  }

  private func addKey(to record: inout Record, isNamed: Bool) throws(WriteRefusal) {
    let column = keyColumn
    let given = record.fields[column]?.plainText
    let isNumber = type.field(named: column)?.type == .int64
    if let base {
      guard given == nil || given == base.fields[column]?.plainText else {
        throw WriteRefusal(column, .primaryKey)
      }
      return
    }
    if !isNamed {
      guard given != nil || !isNumber else { throw WriteRefusal(column, .keyMissing) }
      record.name = SQLiteData.recordName(
        key: given ?? record.name.lowercased(), table: type.name)
    }
    guard let (key, table) = SQLiteData.parts(ofName: record.name), table == type.name,
      given == nil || given == key || record.columns(holding: key).nonEmpty != nil
    else {
      let key = given ?? SQLiteData.parts(ofName: record.name)?.key ?? record.name
      throw WriteRefusal(
        column, .recordName(shouldBe: SQLiteData.recordName(key: key, table: type.name)))
    }
    guard given == nil, record.fields[SQLiteData.recordStamp] == nil else { return }
    record.fields[column] = Int64(key).flatMap { isNumber ? .int64($0) : nil } ?? .string(key)
  }

  /// A table's only foreign key is also the record's parent.
  private func addParent(to record: inout Record) throws(WriteRefusal) {
    guard let column = SQLiteData.foreignKey(in: samples), let value = record.fields[column],
      let parent = samples.lazy.compactMap(\.parent).first,
      let table = SQLiteData.parts(ofName: parent.recordName)?.table
    else { return }
    if value.isRemoval, base?.parent != nil { throw WriteRefusal(column, .parentKey) }
    guard !value.isRemoval else { return }
    record.parent = Reference(
      recordName: SQLiteData.recordName(key: value.plainText, table: table), action: parent.action)
  }

  /// A device keeps its own value unless the column's stamp has risen.
  private func addStamps(to record: inout Record, at now: Timestamp) {
    let names = (type.fieldNames + record.fields.keys + (base?.fields.keys.map(\.self) ?? []))
      .distinct
    let written = record.fields.filter { !FieldValue.areEquivalent($0.value, base?.fields[$0.key]) }
    // A new row has a stamp also for each column that is NULL.
    let columns = (base == nil ? names : Array(written.keys)).filter {
      !Dialect.sqliteData.isBookkeeping($0, beside: names)
    }
    let given = record.fields.filter { SQLiteData.isStamp($0.key) }
    record.fields = record.fields.filter { given[$0.key] == nil }
    let nanoseconds = now.milliseconds.multipliedReportingOverflow(by: 1_000_000).partialValue
    func raised(_ stamp: String) -> Int64 {
      let old = base?.fields[stamp]?.bareValue.integer ?? .min
      if let copied = given[stamp]?.bareValue.integer, copied > old { return copied }
      return max(nanoseconds, old == .max ? old : old + 1)
    }
    let stamps = columns.map(SQLiteData.stamp(of:)) + (base == nil ? Array(given.keys) : [])
    for stamp in stamps { record.fields[stamp] = .int64(raised(stamp)) }
    guard let latest = stamps.map(raised).max() else { return }
    record.fields[SQLiteData.recordStamp] = .int64(max(latest, raised(SQLiteData.recordStamp)))
  }
}
