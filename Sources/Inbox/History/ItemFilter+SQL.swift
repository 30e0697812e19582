import Platform
import Vocabulary

extension ItemFilter {
  /// The parts of a query for these items. For a search, ``History/prepareSearch()`` comes first.
  ///
  /// `position` is the sequence, under the name by which `tables` are read in order.
  @MainLoop
  func clauses(in store: Store) throws -> (tables: SQL, position: SQL, condition: SQL) {
    guard let search, let matches = try SearchIndex(store: store).matches(for: search) else {
      return ("items", "sequence", condition)
    }
    return ("\(matches) CROSS JOIN items ON sequence = found", "found", condition)
  }

  private var condition: SQL {
    var parts: [SQL] = [includesRead ? "wording >= 0" : "wording >= 0 AND +closed IS NULL"]
    if let account {
      parts.append("+profile IN (SELECT id FROM profiles WHERE account = \(account))")
    }
    if let subscription { parts.append("subscription = \(subscription) COLLATE NOCASE") }
    if let summary { parts.append("+summary = \(summary)") }
    if let since { parts.append("changed >= \(since)") }
    return parts.dropFirst().reduce(parts[0]) { "\($0) AND \($1)" }
  }
}
