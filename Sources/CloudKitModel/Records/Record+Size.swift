extension Record {
  /// About how many bytes its values have, for bounding pages and the work of one turn.
  package var approximateSize: Int {
    let overhead = 64
    return fields.values.lazy.flatMap(\.members).reduce(overhead) { size, member in
      switch member {
      case .string(let text): size + overhead + text.utf8.count
      case .bytes(let bytes): size + overhead + bytes.count
      default: size + overhead
      }
    }
  }
}
