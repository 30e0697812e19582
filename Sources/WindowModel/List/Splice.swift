/// One edit of a list of ids: at `position`, `removed` ids give way to `added`.
package struct Splice: Sendable, Equatable {
  package let position: Int
  package let removed: Int
  package let added: [String]

  /// The edits that turn `old` into `new`, to be applied in order. Ids that keep their order are
  /// left alone.
  package static func all(from old: [String], to new: [String]) -> [Splice] {
    guard old != new else { return [] }
    if new.starts(with: old) {
      return [Splice(position: old.count, removed: 0, added: Array(new[old.count...]))]
    }
    let newPositions = Dictionary(zip(new, new.indices)) { first, _ in first }
    var splices: [Splice] = []
    // The first position of `new` that the edits so far do not cover.
    var next = 0
    // How many ids of `old` have been dropped since the last one that was kept.
    var removed = 0
    func replace(upTo end: Int) {
      guard removed > 0 || end > next else { return }
      splices.append(Splice(position: next, removed: removed, added: Array(new[next..<end])))
    }
    for id in old {
      guard let position = newPositions[id], position >= next else {
        removed += 1
        continue
      }
      replace(upTo: position)
      next = position + 1
      removed = 0
    }
    replace(upTo: new.count)
    return splices
  }
}
