internal import CSQLite
import CloudKitModel

/// A failure of SQLite.
package struct DatabaseError: Error, CustomStringConvertible {
  fileprivate let code: Int32
  package let description: String

  /// Whether the file is not, or no longer, a database.
  package var isDamage: Bool { code == SQLITE_CORRUPT || code == SQLITE_NOTADB }

  /// Whether the disk took no more, as when it is full.
  package var isLackOfRoom: Bool { code == SQLITE_FULL || code == SQLITE_IOERR }

}

/// A connection to an SQLite file.
package final class Database {
  private static let setUp: Void = shim_configure_sqlite()

  private var connection: OpaquePointer?
  private var prepared: [String: OpaquePointer] = [:]
  package let path: String

  /// Opens the file, or creates one that only the user can read. `:memory:` has no file.
  package init(path: String) throws {
    _ = Self.setUp
    self.path = path
    if path != ":memory:", !Files.exists(path) {
      try Files.makeDirectory(Files.parent(of: path))
      _ = try Descriptor(updating: path)
    }
    try check(sqlite3_open_v2(path, &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nil))
    sqlite3_busy_timeout(connection, 5000)
  }

  deinit {
    for statement in prepared.values { sqlite3_finalize(statement) }
    sqlite3_close(connection)
  }

  /// Called when a statement is prepared while there is none, as after ``forgetStatements()``.
  package var onFirstStatement: () -> Void = {}

  package var lastRowID: Int64 { sqlite3_last_insert_rowid(connection) }

  /// Runs any number of statements that have no parameters.
  package func execute(script: String) throws {
    try check(sqlite3_exec(connection, script, nil, nil, nil))
  }

  /// Runs one statement, and returns how many rows it changed.
  @discardableResult
  package func run(_ sql: SQL) throws -> Int {
    _ = try rows(sql) { _ in }
    return Int(sqlite3_changes(connection))
  }

  package func rows<Value>(_ sql: SQL, _ read: (inout Row) throws -> Value?) throws -> [Value] {
    let statement = try statement(for: sql.text)
    defer {
      sqlite3_reset(statement)
      sqlite3_clear_bindings(statement)
    }
    for (index, value) in zip(Int32(1)..., sql.values) { try check(bind(value, index, statement)) }
    var values: [Value] = []
    while try check(sqlite3_step(statement)) == SQLITE_ROW {
      var row = Row(statement: statement)
      if let value = try read(&row) { values.append(value) }
    }
    return values
  }

  package func first<Value>(_ sql: SQL, _ read: (inout Row) throws -> Value?) throws -> Value? {
    try rows(sql, read).first
  }

  /// Commits all of `body` or none of it. Inside another transaction, it joins that one.
  package func transaction<Value>(_ body: () throws -> Value) throws -> Value {
    guard sqlite3_get_autocommit(connection) != 0 else { return try body() }
    try run("BEGIN IMMEDIATE")
    do {
      let value = try body()
      try run("COMMIT")
      return value
    } catch {
      // After some errors SQLite has rolled back by itself, and this one fails harmlessly.
      _ = try? run("ROLLBACK")
      throw error
    }
  }

  /// Reads every page, and throws if one is damaged.
  package func checkPages() throws {
    let verdict = try first("PRAGMA quick_check(1)") { $0.text() }
    if verdict != "ok" {
      throw DatabaseError(code: SQLITE_CORRUPT, description: "\(path) is damaged")
    }
  }

  /// Frees the prepared statements, after work that will not come again soon.
  package func forgetStatements() {
    for statement in prepared.values { sqlite3_finalize(statement) }
    prepared = [:]
  }

  /// Gives up the page cache.
  package func releaseMemory() { sqlite3_db_release_memory(connection) }

  private func statement(for text: String) throws -> OpaquePointer? {
    if let statement = prepared[text] { return statement }
    if prepared.isEmpty { onFirstStatement() }
    var statement: OpaquePointer?
    try check(sqlite3_prepare_v2(connection, text, -1, &statement, nil))
    prepared[text] = statement
    return statement
  }

  private func bind(_ value: SQLValue, _ index: Int32, _ statement: OpaquePointer?) -> Int32 {
    switch value {
    case .null: sqlite3_bind_null(statement, index)
    case .integer(let number): sqlite3_bind_int64(statement, index, number)
    case .text(let text): shim_bind_text(statement, index, text, Int32(clamping: text.utf8.count))
    case .blob(let bytes): shim_bind_blob(statement, index, bytes, Int32(clamping: bytes.count))
    }
  }

  @discardableResult
  private func check(_ code: Int32) throws(DatabaseError) -> Int32 {
    guard code != SQLITE_OK, code != SQLITE_ROW, code != SQLITE_DONE else { return code }
    throw DatabaseError(
      code: code & 0xFF, description: "\(path): \(String(cString: sqlite3_errmsg(connection)))")
  }
}

/// A result row. Each call reads the next column, and NULL reads as `nil` or as nothing.
package struct Row {
  fileprivate let statement: OpaquePointer?
  private var column: Int32 = -1

  fileprivate init(statement: OpaquePointer?) { self.statement = statement }

  package mutating func optionalInteger() -> Int64? {
    advance() ? sqlite3_column_int64(statement, column) : nil
  }

  package mutating func optionalText() -> String? {
    advance() ? String(decoding: buffer, as: UTF8.self) : nil
  }

  /// The stores hold no fractions.
  package mutating func value() -> SQLValue {
    switch sqlite3_column_type(statement, column + 1) {
    case SQLITE_INTEGER: .integer(integer())
    case SQLITE_BLOB: .blob(bytes())
    default: optionalText().map(SQLValue.text) ?? .null
    }
  }

  package mutating func bytes() -> [UInt8] { advance() ? Array(buffer) : [] }
  package mutating func integer() -> Int64 { optionalInteger() ?? 0 }
  package mutating func text() -> String { optionalText() ?? "" }
  package mutating func bool() -> Bool { integer() != 0 }
  package mutating func timestamp() -> Timestamp? { optionalInteger().map(Timestamp.init) }
  package mutating func json() throws -> JSON {
    advance() ? try JSON(parsing: Array(buffer)) : .null
  }

  private var buffer: UnsafeRawBufferPointer {
    UnsafeRawBufferPointer(
      start: sqlite3_column_blob(statement, column),
      count: Int(sqlite3_column_bytes(statement, column)))
  }

  private mutating func advance() -> Bool {
    column += 1
    return sqlite3_column_type(statement, column) != SQLITE_NULL
  }
}
