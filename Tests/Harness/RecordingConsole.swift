import Platform
import Synchronization

/// Keeps what a command prints, as a pipe would get it.
package final class RecordingConsole: Console {
  package let isInteractive: Bool = false
  package let showsOutput: Bool = false
  private let printed = Mutex<(output: [String], errors: [String])>(([], []))

  package init() {}

  package var output: [String] { printed.withLock { $0.output } }
  package var errors: [String] { printed.withLock { $0.errors } }

  package func print(_ parts: [(text: String, style: TextStyle?)]) {
    printed.withLock { $0.output.append(parts.map(\.text).joined()) }
  }

  package func printError(_ text: String) { printed.withLock { $0.errors.append(text) } }

  package func ask(_ prompt: String, hidingInput: Bool) async -> String? { nil }
}
