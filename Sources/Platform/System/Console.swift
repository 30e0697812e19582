import CloudKitModel

package enum TextStyle: Int, Sendable {
  case bold = 1
  case dim = 2
  case red = 31
  case green = 32
  case yellow = 33
}

/// Where a command prints, and whom it asks.
package protocol Console: Sendable {
  /// Whether a person is there to answer.
  var isInteractive: Bool { get }
  /// Whether a person reads the output.
  var showsOutput: Bool { get }
  /// Writes one line of output.
  func print(_ parts: [(text: String, style: TextStyle?)])
  func printError(_ text: String)
  /// `nil` at the end of input.
  @MainLoop func ask(_ prompt: String, hidingInput: Bool) async -> String?
}

extension Console {
  package func print(_ line: String) { print([(line, nil)]) }

  /// Writes a line of JSON. What could steer a terminal is escaped, so that the value stays the same.
  package func print(json: some JSONRepresentable) {
    print(
      json.json.serialized.replacingScalars { scalar in
        let isKept = scalar.isASCII || String(scalar).printable == String(scalar)
        return isKept ? nil : #"\u"# + String(scalar.value, radix: 16)
      })
  }

  @MainLoop
  package func ask(_ prompt: String) async -> String? { await ask(prompt, hidingInput: false) }

  /// Asks before something that cannot be undone. Anything but a yes is a no.
  @MainLoop
  package func confirms(_ question: String) async -> Bool {
    guard let answer = await ask(question + " [y/N] ") else { return false }
    return answer.lowercased().hasPrefix("y")
  }
}
