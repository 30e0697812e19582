internal import CGLib
import CloudKitModel
import Glibc
import Synchronization

/// The standard streams, unbuffered.
package struct Terminal: Console {
  package init() {}

  package var isInteractive: Bool { isatty(STDIN_FILENO) != 0 }

  private static let hasTransient = Atomic(false)

  package var showsOutput: Bool { isatty(STDOUT_FILENO) != 0 }

  /// Whether standard error goes to systemd's journal.
  package static let isJournal: Bool = g_log_writer_is_journald(STDERR_FILENO) != 0

  /// Replaces the current line of standard error, if that is a terminal.
  package func showTransient(_ line: String) {
    guard isatty(STDERR_FILENO) != 0, Host.variable("TERM") != "dumb" else { return }
    Self.hasTransient.store(!line.isEmpty, ordering: .relaxed)
    try? Descriptor.standardError.write(
      Array("\r\u{1B}[K\(line.printableLine.shortened(to: 78))".utf8))
  }

  private func clearTransient() {
    if Self.hasTransient.load(ordering: .relaxed) { showTransient("") }
  }

  /// Only a terminal gets the styles, and none under `NO_COLOR`. It leaves quietly when its reader has gone.
  package func print(_ parts: [(text: String, style: TextStyle?)]) {
    let isStyled =
      showsOutput && Host.variable("NO_COLOR") == nil && Host.variable("TERM") != "dumb"
    let line = parts.map { text, style in
      guard isStyled, let style else { return text.printable }
      return "\u{1B}[\(style.rawValue)m\(text.printable)\u{1B}[0m"
    }
    clearTransient()
    do {
      try Descriptor.standardOutput.write(Array((line.joined() + "\n").utf8))
    } catch {
      if errno != EPIPE { printError("ckbell: \(error)") }
      exit(errno == EPIPE ? 0 : 1)
    }
  }

  package func printError(_ text: String) { printError(text, terminator: "\n") }

  private func printError(_ text: String, terminator: String) {
    clearTransient()
    // With standard error gone there is nobody left to tell.
    try? Descriptor.standardError.write(Array((text.printable + terminator).utf8))
  }

  /// Asks on standard error and reads a line; `nil` at the end of input.
  @MainLoop
  package func ask(_ prompt: String, hidingInput: Bool) async -> String? {
    var saved = termios()
    let hides = hidingInput && tcgetattr(STDIN_FILENO, &saved) == 0
    if hides {
      var quiet = saved
      quiet.c_lflag = saved.c_lflag & ~tcflag_t(ECHO) | tcflag_t(ECHONL)
      tcsetattr(STDIN_FILENO, TCSANOW, &quiet)
    }
    defer { if hides { tcsetattr(STDIN_FILENO, TCSANOW, &saved) } }
    printError(prompt, terminator: "")
    var line: [UInt8] = []
    while line.count < 1 << 16 {
      await Descriptor.standardInput.waitUntilReadable()
      guard !Task.isCancelled, let byte = try? Descriptor.standardInput.read(atMost: 1).first else {
        if line.isEmpty { return nil } else { break }
      }
      if byte == UInt8(ascii: "\n") { break }
      line.append(byte)
    }
    return String(decoding: line, as: UTF8.self).trimmed
  }
}
