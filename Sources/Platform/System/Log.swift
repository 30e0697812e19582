internal import CGLib
import CloudKitModel
import Glibc

/// The agent's log: one line for each event, on standard error.
package enum Log {
  package static func info(_ message: String) { write(message, priority: 6, label: "") }
  package static func warning(_ message: String) { write(message, priority: 4, label: "warning: ") }
  package static func error(_ message: String) { write(message, priority: 3, label: "error: ") }

  /// Set by a simulation, whose thousands of faults nobody reads.
  @TaskLocal package static var isMuted: Bool = false

  private static let isJournal = g_log_writer_is_journald(STDERR_FILENO) != 0

  /// The journal adds the time and the name itself, and reads the priority from a prefix.
  private static func write(_ message: String, priority: Int, label: String) {
    guard !isMuted else { return }
    let line = message.shortened(to: 2000).printableLine
    Terminal.printError(isJournal ? "<\(priority)>\(line)" : "ckbell: \(label)\(line)")
  }
}
