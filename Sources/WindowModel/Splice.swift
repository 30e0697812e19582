/// One step from one list of ids to another.
package struct Splice: Sendable, Equatable {
  package let position: Int
  package var removed: Int = 0
  package var added: [String] = []

  /// The steps, to be applied in order. An id that both lists have in the same order is untouched.
  package static func all(from old: [String], to new: [String]) -> [Splice] {
    guard old != new else { return [] }
    let newPositions = Dictionary(zip(new, new.indices)) { first, _ in first }
    var (splices, next, removed) = ([Splice](), 0, 0)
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
      (next, removed) = (position + 1, 0)
    }
    replace(upTo: new.count)
    return splices
  }
}
