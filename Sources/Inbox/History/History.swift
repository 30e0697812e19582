import CloudKitModel
import Configuration
import Platform
import Vocabulary

/// The items as the user sees them: to be listed, counted, and marked as read or unread.
@MainLoop
package struct History {
  let store: Store

  private var database: Database { store.database }

  // MARK: Listing

  package func oldest(_ filter: ItemFilter, after sequence: Int64 = 0, limit: Int) throws -> [Item]
  {
    let (tables, position, condition) = try filter.clauses(in: store)
    return try store.items(
      from: tables,
      where: "\(position) > \(sequence) AND \(condition) ORDER BY \(position) LIMIT \(limit)")
  }

  package func newest(_ filter: ItemFilter, before sequence: Int64 = .max, limit: Int) throws
    -> [Item]
  {
    let (tables, position, condition) = try filter.clauses(in: store)
    return try store.items(
      from: tables,
      where: "\(position) < \(sequence) AND \(condition) ORDER BY \(position) DESC LIMIT \(limit)")
  }

  /// The position after which come just the newest `count` items.
  package func sequence(before count: Int, newestOf filter: ItemFilter) throws -> Int64 {
    let (tables, position, condition) = try filter.clauses(in: store)
    return try store.items(
      from: tables, where: "\(condition) ORDER BY \(position) DESC LIMIT 1 OFFSET \(count)"
    )
    .first?.sequence ?? 0
  }

  package func prepareSearch() async throws { try await SearchIndex(store: store).catchUp() }

  /// One item for each record, newest first.
  package func newestUnread(limit: Int) throws -> [Item] {
    try store.items(
      using: "NOT INDEXED",
      where: "closed IS NULL AND NOT silent ORDER BY sequence DESC LIMIT \(limit * 2)"
    ).onePerRecord(limit: limit)
  }

  /// One item for each record, newest first.
  package func newest(inSummary id: String, unreadOnly: Bool, limit: Int) throws -> [Item] {
    let state: SQL = unreadOnly ? "closed IS NULL" : "closed IS NOT 'superseded'"
    return try store.items(
      using: "INDEXED BY items_folded",
      where: "summary = \(id) AND \(state) ORDER BY sequence DESC LIMIT \(limit * 4)"
    ).onePerRecord(limit: limit)
  }

  /// The unread items about one record, which are all about one change.
  package func unreadItems(key: String) throws -> [Item] {
    try store.items(
      using: "INDEXED BY items_open",
      where: "\(Store.isAbout(key)) AND closed IS NULL AND NOT silent ORDER BY sequence")
  }

  /// The best words and the highest urgency in which this item's change has been announced already.
  package func announcedTwin(of item: Item) throws -> (wording: Item.Wording, urgency: Urgency)? {
    let twins = try database.rows(
      """
      SELECT wording, urgency FROM items INDEXED BY items_open WHERE \(Store.isAbout(item.key)) AND closed IS NULL AND stage IN ('on-banner', 'in-summary')
      """
    ) {
      (
        wording: Item.Wording(rawValue: $0.integer()) ?? .generic,
        urgency: Urgency(rawValue: $0.text()) ?? .normal
      )
    }
    return twins.map(\.wording).max().map { ($0, twins.map(\.urgency).max() ?? .normal) }
  }

  package func latestItem(at address: RecordAddress, of settings: SubscriptionSettings) throws
    -> Item?
  {
    guard let watch = try RecordLists(store: store).watch(for: settings) else { return nil }
    return try store.items(
      using: "INDEXED BY items_by_record",
      where: "\(Store.isAbout(address.key(in: watch.profile))) ORDER BY sequence DESC LIMIT 1"
    ).first
  }

  /// The record name of the user through whom the subject was seen.
  package func user(of subject: any Subject) throws -> String? {
    try database.first("SELECT user FROM profiles WHERE id = \(subject.profile)") {
      $0.text().nonEmpty
    }
  }

  package func item(id: String) throws -> Item? {
    try store.items(where: "items.id = \(id)").first
  }

  /// Takes the id of an item, of a row in a list of records, or of a related record.
  package func subject(id: String) throws -> (any Subject)? {
    if let row = RowID(id) { return try store.reference(for: row) }
    if let related = try RelatedRecords(store: store).reference(id: id) { return related }
    return try item(id: id)
  }

  package func existingSubject(id: String) throws -> any Subject {
    guard let subject = try subject(id: id) else { throw AgentError.unknownItem }
    return subject
  }

  package func existingItem(id: String) throws -> Item {
    guard let item = try item(id: id) else { throw AgentError.unknownItem }
    return item
  }

  /// Up to two items whose ids start so, which is enough to tell whether that is ambiguous.
  package func items(startingWith start: String) throws -> [Item] {
    try store.items(where: "items.id BETWEEN \(start) AND \(start + "g") AND wording >= 0 LIMIT 2")
  }

  /// What forgetting these items, or all of a subscription's, would end or leave.
  package func effectsOfForgetting(ids: [String], subscription: String?) throws -> (
    runs: Int, copies: Int
  ) {
    let isNamed: SQL =
      subscription.map { "subscription = \($0) COLLATE NOCASE" } ?? "id IN \(each: ids)"
    return try database.first(
      """
      SELECT count(command), count(DISTINCT iif(kind != 'topic' AND EXISTS (
        SELECT 1 FROM ledger WHERE ledger.record = items.record AND keeps_copy), record, NULL)) FROM items WHERE \(isNamed)
      """
    ) { (Int($0.integer()), Int($0.integer())) } ?? (0, 0)
  }

  package func isSummary(id: String) throws -> Bool {
    try !store.items(using: "INDEXED BY items_folded", where: "summary = \(id) LIMIT 1").isEmpty
  }

  // MARK: Copies

  /// The record as it was when the item was made.
  package func copy(of subject: any Subject) throws -> Record? {
    guard let item = subject as? Item else { return try lastCopy(of: subject) }
    return try database.first(
      "SELECT content FROM items JOIN copies USING (version) WHERE sequence = \(item.sequence)"
    ) { Record(json: try $0.json()) }
  }

  /// The version that the user was last shown through this item.
  package func shownTag(of subject: any Subject) throws -> String? {
    guard let item = subject as? Item else {
      let listed = try RowID(subject.id).flatMap { row in
        try database.first("SELECT tag FROM listed WHERE record = \(row.record)") { $0.text() }
      }
      return listed ?? (subject as? RecordReference)?.tag
    }
    return try database.first(
      "SELECT versions.tag FROM items JOIN versions ON versions.id = coalesce(fetched, version) WHERE sequence = \(item.sequence)"
    ) { $0.text() }
  }

  /// The newest copy of the item's record that is held.
  package func lastCopy(of item: any Subject) throws -> Record? { try copy(of: item, where: "1") }

  package func copy(of item: any Subject, tagged tag: String) throws -> Record? {
    try copy(of: item, where: "tag = \(tag)")
  }

  private func copy(of item: any Subject, where condition: SQL) throws -> Record? {
    try database.first(
      """
      SELECT content FROM copies WHERE version = (SELECT versions.id FROM records CROSS JOIN versions ON record = records.id
        WHERE key = \(item.key) AND \(condition) AND EXISTS (SELECT 1 FROM copies WHERE version = versions.id)
        ORDER BY modified DESC, versions.id DESC LIMIT 1)
      """
    ) { Record(json: try $0.json()) }
  }

  /// The newest copies that are held for an account, from which its types can be told. Large ones count for more.
  package func copies(of account: String, limit: Int) throws -> [Record] {
    var copies: [Record] = []
    var position = Int64.max
    var room = 4 << 20
    while copies.count < limit, room > 0 {
      let next = try database.rows(
        """
        SELECT version, content FROM copies CROSS JOIN versions ON versions.id = version CROSS JOIN records ON records.id = record
          WHERE version < \(position) AND CAST(key AS INTEGER) IN (SELECT id FROM profiles WHERE account = \(account) AND active)
          ORDER BY version DESC LIMIT 4
        """
      ) { (version: $0.integer(), record: Record(json: try $0.json())) }
      guard let last = next.last else { break }
      position = last.version
      copies += next.compactMap(\.record)
      room -= next.compactMap(\.record?.approximateSize).reduce(0, +)
    }
    return copies
  }

  /// The record as an earlier item had it, before this item's change.
  package func copy(before item: Item) throws -> Record? {
    try database.first(
      """
      SELECT content FROM items INDEXED BY items_by_record CROSS JOIN copies USING (version)
      WHERE \(Store.isAbout(item.key)) AND sequence < \(item.sequence) AND tag != \(item.tag) ORDER BY sequence DESC LIMIT 1
      """
    ) { Record(json: try $0.json()) }
  }

  /// Whether the user has seen this version's fields.
  package func wasShown(_ record: Record, as subject: any Subject) throws -> Bool {
    guard try shownTag(of: subject) == record.version else { return false }
    if let item = subject as? Item {
      return try database.first(
        "SELECT fetched IS NOT NULL AND NOT unseen FROM items WHERE sequence = \(item.sequence)"
      ) { $0.bool() } ?? false
    }
    guard let row = RowID(subject.id) else { return true }
    return try database.first("SELECT NOT unseen FROM listed WHERE record = \(row.record)") {
      $0.bool()
    } ?? false
  }

  /// Holds a version that the user knows of, on which their next write is then based.
  ///
  /// - Parameter isShown: Whether they have seen its fields.
  package func keep(_ record: Record, for subject: any Subject, isShown: Bool = true) throws {
    try store.commit {
      if let row = RowID(subject.id) {
        try database.run(
          "INSERT OR REPLACE INTO listed SELECT id, \(record.version), \(!isShown) FROM records WHERE id = \(row.record)"
        )
        return
      }
      guard let item = subject as? Item else {
        return try RelatedRecords(store: store).noteShowing(tag: record.version, of: subject.id)
      }
      let old = try database.first("SELECT fetched FROM items WHERE sequence = \(item.sequence)") {
        $0.optionalInteger()
      }
      let version = try store.keep(record, key: item.key)
      try database.run(
        "UPDATE items SET fetched = \(version), unseen = \(!isShown) WHERE sequence = \(item.sequence)"
      )
      // The item may have been pruned meanwhile.
      for version in [old, version] { store.release(version: version) }
    }
  }

  // MARK: Counting

  /// How many records have something unread, leaving silent subscriptions out.
  package func unreadCount(badgedOnly: Bool = false) throws -> Int {
    try recordCount(scope: badgedOnly ? "badge" : "all")
  }

  package func unreadCount(inSummary id: String) throws -> Int { try recordCount(scope: id) }

  /// The unread items of each subscription, most first.
  package func unreadCounts(inSummary id: String? = nil) throws -> [(
    subscription: String, count: Int
  )] {
    let scope: SQL = id.map { "summary = \($0)" } ?? "1"
    return try database.rows(
      """
      SELECT subscription, sum(count) AS total FROM unread_items WHERE \(scope) AND +\(Store.isVisible)
      GROUP BY subscription HAVING total > 0 ORDER BY total DESC, subscription
      """
    ) { ($0.text(), Int($0.integer())) }
  }

  private func recordCount(scope: String) throws -> Int {
    try database.first(
      "SELECT sum(count) FROM unread_records WHERE scope = \(scope) AND +\(Store.isVisible)"
    ) { Int($0.integer()) } ?? 0
  }

  // MARK: Marking

  /// Marks as read the records of these items, whichever subscriptions saw them.
  ///
  /// - Parameter last: Later changes stay unread.
  package func markRead(_ items: [any Subject], through last: Int64 = .max) throws {
    try store.commit {
      for item in items {
        try store.close(
          where:
            "\(Store.isAbout(item.key)) AND profile = \(item.profile) AND +sequence <= \(last)",
          as: .read)
      }
    }
  }

  package func lastSequence() throws -> Int64 {
    try database.first("SELECT max(sequence) FROM items") { $0.integer() } ?? 0
  }

  /// Marks as read what passes `filter` now. What arrives meanwhile stays unread.
  package func markRead(_ filter: ItemFilter) async throws {
    let last = try lastSequence()
    let (tables, position, condition) = try filter.clauses(in: store)
    try await store.commitInRanges(of: Store.sliceSize) { range in
      try store.close(
        where: """
          record IN (SELECT record FROM \(tables) WHERE \(position) BETWEEN \(range.lowerBound) AND \(range.upperBound)
            AND \(condition) AND +\(Store.isVisible)) AND +sequence <= \(last) AND +\(Store.isVisible)
          """, as: .read)
    }
  }

  /// Makes each record's latest change unread again, without announcing it anew.
  package func markUnread(_ items: [any Subject]) throws {
    try store.commit {
      let ids = try items.flatMap { item in
        try database.rows(
          """
          UPDATE items SET closed = NULL, stage = 'unannounced', badge = 1 WHERE closed IS NOT NULL AND sequence = (
            SELECT max(sequence) FROM items INDEXED BY items_by_record
            WHERE \(Store.isAbout(item.key)) AND profile = \(item.profile) AND subscription = \(item.subscriptionName) AND wording >= 0)
          RETURNING id
          """
        ) { $0.text() }
      }
      if !ids.isEmpty { store.publish(.reopened(ids: ids)) }
    }
  }
}

extension [Item] {
  fileprivate func onePerRecord(limit: Int) -> [Item] {
    grouped(by: \.key).prefix(limit).map {
      $0.members.max { $0.wording < $1.wording } ?? $0.members[0]
    }
  }
}
