/// A mistake in the configuration, with its place and its remedy.
package struct ConfigurationError: Error, CustomStringConvertible {
  private var position = ""
  /// The description without the file and the line.
  let message: String

  /// The key that it is about, and what it says without naming any place, for a form.
  package private(set) var key: String?
  package private(set) var reason: String

  package init(_ message: String, about key: String? = nil) {
    (self.message, self.key, reason) = (message, key, message)
  }

  init(file: String, line: Int, place: String = "", key: String? = nil, _ message: String) {
    (self.key, reason) = (key, message)
    position = "\(file):\(line): "
    self.message = (place.isEmpty ? "" : place + ": ") + message
  }

  /// For a mistake that is on no line of any file yet.
  var withoutPosition: ConfigurationError {
    var error = self
    error.position = ""
    return error
  }

  package var description: String { position + message }

  /// For a command that was about to save an edit.
  package var unsaved: ConfigurationError {
    ConfigurationError("\(self)\nNothing was saved. --KEY VALUE sets a key, and --KEY= removes it.")
  }
}
