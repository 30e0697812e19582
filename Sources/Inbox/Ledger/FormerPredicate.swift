import CloudKitModel
import Configuration
import Platform

/// A predicate that a watch had until it was edited. A change is news only if it matched when it was made.
struct FormerPredicate: Sendable, JSONRepresentable {
  static let cursorName = "predicates"
  /// Older ones are about changes that have long been seen.
  static let limit = 8

  let condition: Condition
  /// By the server's clock.
  let until: Timestamp

  var json: JSON { ["condition": condition, "until": until] }

  static func list(in json: JSON) -> [FormerPredicate] {
    json.elements.compactMap { entry in
      Timestamp(json: entry["until"]).map {
        FormerPredicate(condition: Condition(json: entry["condition"]), until: $0)
      }
    }
  }
}

extension Watch {
  /// Whether the record also matched the predicate of the time when it was last changed.
  func matchedThen(_ record: Record) -> Bool {
    guard let time = record.modified?.time,
      let former = formerPredicates.first(where: { time < $0.until })
    else { return true }
    return former.condition.matches(record, folding: foldedForSearch)
  }
}

extension Transaction {
  /// The watch of a subscription in which only the predicate has been edited. It keeps its baseline and ledger.
  ///
  /// - Parameter now: By the server's clock.
  package func continueWatch(
    for settings: SubscriptionSettings, of profile: Profile, at now: Timestamp
  ) throws -> Watch? {
    let ledger = Ledger(store: store)
    let found = try database.first(
      "SELECT id, fingerprint FROM watches WHERE profile = \(profile.home) AND name = \(settings.name)"
    ) { (id: $0.integer(), fingerprint: $0.text()) }
    guard let found,
      Source.place(inFingerprint: found.fingerprint)
        == Source.place(inFingerprint: settings.source.fingerprint)
    else { return nil }
    try Tracks(store: store).detach(found.id)
    try database.run(
      "UPDATE watches SET fingerprint = \(settings.source.fingerprint) WHERE id = \(found.id)")
    guard var watch = try ledger.watch(for: settings, of: profile) else { return nil }
    let sections = Sections(store: store)
    var until = now - (try sections.age(ofEditTo: settings.name) ?? .zero)
    // A message's time is cut to the second.
    if settings.source.kind == .topic { until = until.wholeSecond }
    let former = FormerPredicate(
      condition: Condition(json: try JSON(parsing: found.fingerprint)["filters"]), until: until)
    watch.formerPredicates = (watch.formerPredicates + [former]).suffix(FormerPredicate.limit)
    try setCursor(FormerPredicate.cursorName, of: watch, to: watch.formerPredicates.json)
    try sections.noteTakingUp(settings.name)
    if watch.keepsRecords { try RecordLists(store: store).begin(watch) }
    return watch
  }
}
