/// A store was written by a later version, whose format this one must not touch.
package struct NewerFormatError: Error, CustomStringConvertible {
  package let description: String
}

extension Database {
  /// Brings the file up to date. Step `n` turns format `n` into `n + 1`, and the steps that are
  /// due commit together, so a failure leaves the old format whole.
  package func migrate(through scripts: [String]) throws {
    try migrate(through: scripts.map { script in { try $0.execute(script: script) } })
  }

  package func migrate(through steps: [(Database) throws -> Void]) throws {
    let found = try formatVersion()
    guard found <= steps.count else {
      throw NewerFormatError(
        description: "\(path) has format \(found), and this ckbell reads up to \(steps.count). "
          + "It was left untouched. Install the newer ckbell again.")
    }
    try execute(script: "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")
    guard found < steps.count else { return }
    try transaction {
      // Another process may have got here first.
      for step in steps.dropFirst(try formatVersion()) { try step(self) }
      try execute(script: "PRAGMA user_version = \(steps.count)")
    }
  }

  package func formatVersion() throws -> Int {
    max(0, try first("PRAGMA user_version") { Int($0.integer()) } ?? 0)
  }
}
