/// A mistake in the configuration, with its place and its remedy.
package struct ConfigurationError: Error, CustomStringConvertible {
  private var position = ""
  /// The description without the file and the line.
  let message: String

  package init(_ message: String) { self.message = message }

  init(file: String, line: Int, place: String = "", _ message: String) {
    position = "\(file):\(line): "
    self.message = (place.isEmpty ? "" : place + ": ") + message
  }

  package var description: String { position + message }

  /// For a command that was about to save an edit.
  package var unsaved: ConfigurationError {
    ConfigurationError("\(self)\nNothing was saved. --KEY VALUE sets a key, and --KEY= removes it.")
  }
}
