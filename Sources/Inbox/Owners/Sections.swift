import CloudKitModel
import Configuration
import Platform

/// Follows the subscriptions through edits of the file, so that what each owns outlives its name.
@MainLoop
package struct Sections {
  /// Queued `on-change` runs that an edit has left without their command. They are kept.
  package struct StrandedRuns: Sendable, Equatable {
    package let subscription: String
    package let count: Int
  }

  private struct Section: Equatable {
    let name: String
    /// Of its account.
    let identity: String
    let fingerprint: String
    /// A digest of `on-change`; `nil` where an earlier release did not note it.
    let command: String?
    var hasLeft = false

    var source: [String] { [identity, fingerprint] }
    var place: [String] { [identity, Source.place(inFingerprint: fingerprint)] }
  }

  let store: Store

  private var database: Database { store.database }

  /// Takes in the file as it is now, in one commit.
  @discardableResult
  package func follow(_ settings: Settings) throws -> [StrandedRuns] {
    let identities = Dictionary(settings.accounts.map { ($0.name, $0.identity) }) { first, _ in
      first
    }
    let wanted = settings.subscriptions.map { subscription in
      Section(
        name: subscription.name, identity: identities[subscription.account] ?? "",
        fingerprint: subscription.source.fingerprint,
        command: subscription.onChange.map { fingerprint($0.outline) } ?? "")
    }
    return try store.commit {
      let known = try stored()
      let renames = Self.renames(from: known, to: wanted)
      try rename(renames.map { ($0.old.name, $0.new.name) })
      let formerNames = Dictionary(uniqueKeysWithValues: renames.map { ($0.new.name, $0.old.name) })
      let byName = Dictionary(uniqueKeysWithValues: known.map { ($0.name, $0) })
      var stranded: [StrandedRuns] = []
      for section in wanted {
        let formerName = formerNames[section.name]
        let isTaken = formerName == nil && formerNames.values.contains(section.name)
        let old = isTaken ? nil : byName[formerName ?? section.name]
        if section != old { try save(section, isEdit: section.source != old?.source) }
        guard let command = old?.command, command != section.command else { continue }
        if formerName != nil || section.command == "" { stranded += try parkRuns(of: section.name) }
      }
      return try stranded + noteLeaving(allBut: wanted.map(\.name))
    }
  }

  /// Ends a subscription, so that it is not taken for one that is renamed or only cut for a moment.
  func end(_ name: String) throws {
    try database.run("DELETE FROM sections WHERE name = \(name)")
    try database.run(
      "UPDATE items INDEXED BY items_commands SET command = NULL WHERE command IS NOT NULL AND subscription = \(name)"
    )
  }

  /// How long ago the subscription was made or edited, if no feed has taken that up yet.
  package func age(ofEditTo name: String) throws -> Duration? {
    let since = try database.first("SELECT since FROM sections WHERE name = \(name)") {
      $0.timestamp()
    }
    return since.map { min(max(store.clock.now - $0, .zero), Ledger.memory - .seconds(86_400)) }
  }

  func noteTakingUp(_ name: String) throws {
    try database.run("UPDATE sections SET since = NULL WHERE name = \(name)")
  }

  private func stored() throws -> [Section] {
    try database.run(
      "DELETE FROM sections WHERE left_at < \(store.latestNow - Pruning.sectionGrace)")
    return try database.rows(
      "SELECT name, identity, fingerprint, command, left_at IS NOT NULL FROM sections"
    ) {
      Section(
        name: $0.text(), identity: $0.text(), fingerprint: $0.text(), command: $0.optionalText(),
        hasLeft: $0.bool())
    }
  }

  /// Pairs sections that have lost their source with those that have gained it, where that can be done in only
  /// one way. Two that were swapped are two such pairs.
  private static func renames(from known: [Section], to wanted: [Section]) -> [(
    old: Section, new: Section
  )] {
    let before = Set(known.map { [$0.name] + $0.source })
    let after = Set(wanted.map { [$0.name] + $0.source })
    var lost = known.filter { !after.contains([$0.name] + $0.source) }
    var gained = wanted.filter { !before.contains([$0.name] + $0.source) }
    var pairs: [(old: Section, new: Section)] = []
    func pair(by key: (Section) -> [String]) {
      let candidates = Dictionary(grouping: gained, by: key)
      for (key, olds) in Dictionary(grouping: lost, by: key) {
        if olds.count == 1, let news = candidates[key], news.count == 1 {
          pairs.append((olds[0], news[0]))
        }
      }
      lost.removeAll { section in pairs.contains { $0.old == section } }
      gained.removeAll { section in pairs.contains { $0.new == section } }
    }
    pair(by: \.source)
    pair { $0.source + [$0.command ?? ""] }
    // What has kept its name and its place has only had its predicate edited.
    pair { [$0.name] + $0.place }
    lost.removeAll { section in section.hasLeft || wanted.contains { $0.name == section.name } }
    gained.removeAll { section in known.contains { $0.name == section.name } }
    pair(by: \.place)
    return pairs.filter { $0.old.name != $0.new.name }
  }

  private func rename(_ pairs: [(old: String, new: String)]) throws {
    guard !pairs.isEmpty else { return }
    let olds = pairs.map(\.old)
    let map = Dictionary(uniqueKeysWithValues: pairs).json
    func renamed(_ column: SQL) -> SQL {
      "(SELECT value FROM json_each(\(map)) WHERE json_each.key = \(column))"
    }
    let displaced: SQL = "name IN \(each: pairs.map(\.new)) AND name NOT IN \(each: olds)"
    try database.run("UPDATE watches SET name = NULL WHERE \(displaced)")
    try database.run("DELETE FROM sections WHERE \(displaced)")
    // Names are unique, so two that are swapped pass through a form that no section can have.
    for table: SQL in ["watches", "sections"] {
      try database.run(
        "UPDATE \(table) SET name = char(10) || \(renamed("\(table).name")) WHERE name IN \(each: olds)"
      )
      try database.run(
        "UPDATE \(table) SET name = substr(name, 2) WHERE substr(name, 1, 1) = char(10)")
    }
    for table: SQL in ["items", "mutes"] {
      try database.run(
        "UPDATE \(table) SET subscription = \(renamed("subscription")) WHERE subscription IN \(each: olds)"
      )
    }
    let counts = try database.rows(
      "DELETE FROM unread_items WHERE subscription IN \(each: olds) RETURNING summary, profile, subscription, count"
    ) { (summary: $0.text(), profile: $0.integer(), name: $0.text(), count: $0.integer()) }
    for row in counts {
      try database.run(
        """
        INSERT INTO unread_items VALUES (\(row.summary), \(row.profile), \(map[row.name].string), \(row.count))
          ON CONFLICT DO UPDATE SET count = count + excluded.count
        """)
    }
    store.publish(.visibilityChanged)
    store.publish(.mutesChanged)
  }

  /// An edit that follows another, which no feed has taken up, counts from the first if it keeps the place.
  private func save(_ section: Section, isEdit: Bool) throws {
    let old = try database.first(
      "SELECT fingerprint, since FROM sections WHERE name = \(section.name)"
    ) {
      (place: Source.place(inFingerprint: $0.text()), since: $0.timestamp())
    }
    let pending = old?.place == section.place[1] ? old?.since : nil
    let since = pending ?? (isEdit ? store.clock.now : nil)
    try database.run(
      "INSERT OR REPLACE INTO sections VALUES (\(section.name), \(section.identity), \(section.fingerprint), \(section.command), \(since), NULL)"
    )
  }

  private func parkRuns(of name: String) throws -> [StrandedRuns] {
    let count = try database.run(
      "UPDATE items INDEXED BY items_commands SET command = 'parked' WHERE command = 'due' AND subscription = \(name)"
    )
    return count == 0 ? [] : [StrandedRuns(subscription: name, count: count)]
  }

  private func noteLeaving(allBut names: [String]) throws -> [StrandedRuns] {
    let left = try database.rows(
      "UPDATE sections SET left_at = \(store.latestNow) WHERE left_at IS NULL AND name NOT IN \(each: names) RETURNING name"
    ) { $0.text() }
    return try left.compactMap { name in
      let count = try CommandQueue(store: store).count(of: name)
      return count == 0 ? nil : StrandedRuns(subscription: name, count: count)
    }
  }
}
