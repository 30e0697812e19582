import Platform

/// Copies whatever rows of a damaged database can still be read into a sound one of the same format.
struct Salvage {
  let damaged: Database
  let sound: Database

  /// Returns whether the table could be read whole.
  func copy(_ table: String) throws -> Bool {
    let columns = try sound.rows("SELECT name, pk FROM pragma_table_info(\(table))") {
      (name: $0.text(), placeInKey: $0.integer())
    }
    let names = columns.map(\.name)
    if try copy(names, of: table, "").isWhole { return true }
    let hasRowID =
      try sound.first("SELECT NOT wr FROM pragma_table_list(\(table))") { $0.bool() } ?? false
    if hasRowID {
      try copyAroundBadPages(names, of: table)
    } else {
      let key = columns.filter { $0.placeInKey > 0 }.sorted { $0.placeInKey < $1.placeInKey }
      _ = try copy(names, of: table, "ORDER BY \(list: key.map { "\(name: $0.name) DESC" })")
    }
    return false
  }

  /// Adds the rows that only one of the table's indexes still has, with the columns that are in that.
  func copy(_ columns: [String], of table: String, fromIndex index: String) throws {
    _ = try copy(columns, of: table, "", index: "INDEXED BY \(name: index)")
  }

  /// Past each bad page, it seeks ever further ahead until a row can be read, and reads both ways from there.
  private func copyAroundBadPages(_ columns: [String], of table: String) throws {
    var position: Int64 = 0
    while true {
      let ahead = try copy(
        columns, of: table, "WHERE rowid > \(position) ORDER BY rowid", notingRowID: true)
      guard !ahead.isWhole else { return }
      let last = ahead.lastRowID ?? position
      let beyond = (0..<44).lazy.map { last + 1 << $0 }.first { start in
        // A seek that fails has met a bad page.
        (try? damaged.rows(
          "SELECT rowid FROM \(name: table) NOT INDEXED WHERE rowid > \(start) LIMIT 1"
        ) { $0.integer() }) != nil
      }
      guard let beyond else { return }
      _ = try copy(
        columns, of: table, "WHERE rowid > \(last) AND rowid <= \(beyond) ORDER BY rowid DESC")
      position = beyond
    }
  }

  private func copy(
    _ columns: [String], of table: String, _ clause: SQL, index: SQL = "NOT INDEXED",
    notingRowID: Bool = false
  ) throws -> (isWhole: Bool, lastRowID: Int64?) {
    let names: SQL = "\(list: columns.map { "\(name: $0)" })"
    var lastRowID: Int64?
    var writeFailure: (any Error)?
    do {
      _ = try damaged.rows(
        "SELECT \(names), \(notingRowID ? "rowid" : "NULL" as SQL) FROM \(name: table) \(index) \(clause)"
      ) { row -> Void? in
        let values = columns.map { _ in "\(row.value())" as SQL }
        lastRowID = row.optionalInteger()
        do {
          try sound.run("INSERT OR IGNORE INTO \(name: table) (\(names)) VALUES (\(list: values))")
        } catch let error as DatabaseError where error.isLackOfRoom {
          writeFailure = error
          throw error
        }
        return nil
      }
      return (true, lastRowID)
    } catch {
      if let writeFailure { throw writeFailure }
      return (false, lastRowID)
    }
  }
}
