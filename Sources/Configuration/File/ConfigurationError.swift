import CloudKitModel

/// A mistake in the configuration, with its place and its remedy.
package struct ConfigurationError: Error, CustomStringConvertible {
  private var position = ""
  private let message: String

  package init(_ message: String) { self.message = message }

  init(file: String, line: Int, place: String = "", _ message: String) {
    position = "\(file):\(line): "
    self.message = (place.isEmpty ? "" : place + ": ") + message
  }

  package var description: String { position + message }

  /// For an edit by a command, whose lines are in no file.
  package var unsaved: ConfigurationError {
    ConfigurationError(
      "\(message)\nNothing was saved. --KEY VALUE sets a key, and --KEY= removes it.")
  }
}

/// What is wrong with one value. Whoever knows the value's place adds it.
package struct ValueError: Error, CustomStringConvertible {
  package let description: String

  package init(_ description: String) { self.description = description }
}

extension String {
  /// " Did you mean …?" if one of `candidates` is a slip of the fingers away.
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
