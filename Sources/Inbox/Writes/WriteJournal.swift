import CloudKitModel
import Platform

/// This computer's writes, from before they are sent until the ledger has taken them in.
///
/// While a record has one here, no feed judges it, since none could tell whose change it sees. So the
/// journal also notes that a sighting was put off.
@MainLoop
package struct WriteJournal {
  package struct Entry: Sendable, Equatable {
    package let id: Int64
    package let write: Write
    /// `unknown` also if the writer has died.
    package let outcome: Write.Outcome
    /// The record has to be looked up, since somebody else may have changed it.
    package let needsLookup: Bool
    /// If the write has not turned up by now, it is looked for no more.
    package let isOverdue: Bool
    fileprivate let started: Timestamp
  }

  /// A writer that has not reported after this long has died.
  private static let patience = Duration.seconds(60)

  /// How long a write that was absent at the last look is still awaited.
  private static let lateLimit = Duration.seconds(900)

  let store: Store

  private var database: Database { store.database }

  /// Returns the entries' ids. An account that has never been followed needs none.
  package func begin(_ writes: [Write], of account: String, byAgent: Bool) throws -> [Int64] {
    try store.commit {
      let profile = try database.first(
        "SELECT id, coalesce(home, id) FROM profiles WHERE account = \(account) AND active"
      ) {
        Profile(id: $0.integer(), account: account, home: $0.integer())
      }
      guard let profile else { return [] }
      return try writes.map { write in
        try database.run(
          """
          INSERT INTO writes (profile, key, content, started, by_agent)
          VALUES (\(profile.home), \(write.address.key(in: profile)), \(write.json), \(store.clock.now), \(byAgent))
          """)
        return database.lastRowID
      }
    }
  }

  package func end(_ ids: [Int64], with outcomes: [Write.Outcome]) throws {
    try store.commit {
      for (id, outcome) in zip(ids, outcomes) {
        try database.run("UPDATE writes SET outcome = \(outcome.stored) WHERE id = \(id)")
      }
    }
  }

  /// For an agent that starts: what its last run had under way will get no answer.
  package func adoptLeftovers() throws {
    try database.run(
      "UPDATE writes SET outcome = \(Write.Outcome.unknown.stored) WHERE outcome IS NULL AND by_agent"
    )
  }

  package func isEmpty(for profile: Profile) throws -> Bool {
    try database.first("SELECT 1 FROM writes WHERE profile = \(profile.home) LIMIT 1") { $0.bool() }
      == nil
  }

  /// When there is next something to look at; `nil` for an empty journal.
  package func timeToNextReview(for profile: Profile) throws -> Duration? {
    let waits = try database.rows(
      "SELECT \(isAwaited), started FROM writes WHERE profile = \(profile.home)"
    ) { row -> Duration in
      let isAwaited = row.bool()
      let end = Timestamp(milliseconds: row.integer()) + Self.lateLimit
      return isAwaited ? end - store.clock.now : .zero
    }
    return waits.min()
  }

  /// An absent write needs no look until a feed has seen its record, or its time is up.
  private var isAwaited: SQL {
    "(outcome IS \(Write.Outcome.absent.stored) AND NOT put_off AND abs(\(store.clock.now) - started) < \(Self.lateLimit.milliseconds))"
  }

  /// All the entries of some records that need a look and have no write under way, oldest first.
  package func ended(for profile: Profile) throws -> [Entry] {
    try database.rows(
      """
      SELECT id, content, outcome, put_off, started FROM writes WHERE profile = \(profile.home) AND key IN (
        SELECT key FROM writes WHERE profile = \(profile.home) GROUP BY key
        HAVING NOT min(\(isAwaited)) AND NOT max(outcome IS NULL AND abs(\(store.clock.now) - started) < \(Self.patience.milliseconds)) LIMIT 200)
      ORDER BY id
      """
    ) { row in
      let id = row.integer()
      let write = Write(json: try row.json())
      let outcome = Write.Outcome(stored: try row.json())
      let isOwn = if case .written(own: .some) = outcome { true } else { false }
      let wasPutOff = row.bool()
      let started = Timestamp(milliseconds: row.integer())
      let isOverdue = abs((store.clock.now - started).milliseconds) >= Self.lateLimit.milliseconds
      return write.map {
        Entry(
          id: id, write: $0, outcome: outcome, needsLookup: wasPutOff || !isOwn,
          isOverdue: isOverdue, started: started)
      }
    }
  }
}

extension Transaction {
  /// Returns whether the record is in the journal, in which case it will be looked at later.
  package func putOffIfWritten(_ address: RecordAddress, in profile: Profile) throws -> Bool {
    let key = address.key(in: profile)
    guard
      try database.run(
        "UPDATE writes SET put_off = 1 WHERE profile = \(profile.home) AND key = \(key)") > 0
    else { return false }
    try database.run(
      "UPDATE ledger SET doubted = 0 WHERE record = (SELECT id FROM records WHERE key = \(key))")
    return true
  }

  /// Puts a write back that a lookup has not found, for the case that it turns up.
  package func keepAwaiting(_ entry: WriteJournal.Entry, in profile: Profile) throws {
    try database.run(
      """
      INSERT INTO writes (id, profile, key, content, started, by_agent, outcome) VALUES (\(entry.id), \(profile.home),
        \(entry.write.address.key(in: profile)), \(entry.write.json), \(entry.started), 1, \(Write.Outcome.absent.stored))
      """)
  }

  package func remove(_ entries: [WriteJournal.Entry]) throws {
    try database.run("DELETE FROM writes WHERE id IN \(each: entries.map(\.id))")
  }
}

extension Write.Outcome {
  fileprivate var stored: JSON {
    switch self {
    case .written(own: .saved(let record)): ["written": true, "own": record]
    case .written(own: .deleted(let name)):
      ["written": true, "own": ["recordName": name, "deleted": true] as JSON]
    case .written(own: nil): ["written": true]
    case .notWritten: ["written": false]
    case .absent: ["absent": true]
    case .unknown: [:]
    }
  }

  fileprivate init(stored json: JSON) {
    guard let written = json["written"].present else {
      self = json["absent"].isTrue ? .absent : .unknown
      return
    }
    self = written.isTrue ? .written(own: RecordChange(json: json["own"])) : .notWritten
  }
}
