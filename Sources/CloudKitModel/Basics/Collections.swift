extension Collection {
  package var nonEmpty: Self? { isEmpty ? nil : self }

  /// Consecutive runs of at most `size` elements.
  package func batches(of size: Int) -> [[Element]] {
    let all = Array(self)
    return stride(from: 0, to: all.count, by: size).map { Array(all[$0...].prefix(size)) }
  }
}

extension Sequence {
  /// The elements that share a key, in order of first appearance.
  package func grouped<Key: Hashable>(by key: (Element) throws -> Key) rethrows
    -> [(key: Key, members: [Element])]
  {
    var positions: [Key: Int] = [:]
    var groups: [(key: Key, members: [Element])] = []
    for element in self {
      let key = try key(element)
      if let position = positions[key] {
        groups[position].members.append(element)
      } else {
        positions[key] = groups.count
        groups.append((key, [element]))
      }
    }
    return groups
  }
}

extension Sequence where Element: Hashable {
  /// Without repeats, in order of first appearance.
  package var distinct: [Element] { grouped(by: \.self).map(\.key) }
}
