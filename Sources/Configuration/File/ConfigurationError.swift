/// A mistake in the configuration, with its place and its remedy.
package struct ConfigurationError: Error, CustomStringConvertible {
  /// The file and the line; `nil` for a mistake that is on no line of any file.
  package private(set) var position: String?
  /// The description without the position.
  let message: String
  /// The key that it is about.
  package let key: String?
  /// What it says without naming any place.
  package let reason: String
  /// Whether it turns off only its own key or section, and lets the rest of the file work.
  var isContained = false

  package init(_ message: String) {
    self.message = message
    key = nil
    reason = message
  }

  init(file: String, line: Int, place: String = "", key: String? = nil, _ reason: String) {
    self.key = key
    self.reason = reason
    position = "\(file):\(line)"
    message = place.isEmpty ? reason : "\(place): \(reason)"
  }

  /// `nil` if there are none.
  package init?(_ problems: [SectionProblem]) {
    guard let first = problems.first?.problem else { return nil }
    key = first.key
    reason = first.reason
    message = problems.map(\.description).joined(separator: "\n")
  }

  var withoutPosition: ConfigurationError {
    var error = self
    error.position = nil
    return error
  }

  package var description: String { position.map { "\($0): \(message)" } ?? message }

  /// For a command that was about to save an edit.
  package var unsaved: ConfigurationError {
    ConfigurationError("\(self)\nNothing was saved. --KEY VALUE sets a key, and --KEY= removes it.")
  }
}
