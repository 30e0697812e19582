extension String {
  /// " Did you mean …?" if one of `candidates` differs from this by a few letters.
  package func suggestion(among candidates: [String]) -> String? {
    guard count <= 64 else { return nil }
    let scored = candidates.map {
      (name: $0, distance: lowercased().editDistance(to: $0.lowercased()))
    }
    // A letter is more often left out than mistyped.
    let best = scored.min { ($0.distance, -$0.name.count) < ($1.distance, -$1.name.count) }
    return best.flatMap {
      $0.distance <= Swift.max(2, count / 3) ? " Did you mean \($0.name)?" : nil
    }
  }

  private func editDistance(to other: String) -> Int {
    var above = Array(0...other.count)
    for (row, mine) in enumerated() {
      var current = [row + 1]
      for (column, theirs) in other.enumerated() {
        current.append(
          Swift.min(
            above[column + 1] + 1, current[column] + 1, above[column] + (mine == theirs ? 0 : 1)))
      }
      above = current
    }
    return above[other.count]
  }
}
