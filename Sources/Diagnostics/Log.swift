import CloudKitModel
import Platform

/// What the agent says of its own state. Each remark is an event, and a line on standard error.
///
/// A record's text goes between quotes, which is how a report and the journal know to mask it.
@MainLoop
package enum Log {
  package static func info(_ message: String, account: String? = nil) {
    write(message, account: account, priority: 6, label: "")
  }

  package static func warning(_ message: String, account: String? = nil) {
    write(message, account: account, priority: 4, label: "warning: ")
  }

  package static func error(_ message: String) {
    write(message, account: nil, priority: 3, label: "error: ")
  }

  /// The journal adds the time and the name itself, and reads the priority from a prefix.
  private static func write(_ message: String, account: String?, priority: Int, label: String) {
    let log = EventLog.current
    log.record(Event(.state, label + message, account: account))
    guard log.writesToTerminal, !log.isVerbose else { return }
    let text = (account.map { $0 + ": " } ?? "") + message
    let line = log.mask.apply(toProse: text, hiding: account == nil ? .secrets : .contents)
      .shortened(to: 2000).printableLine
    Terminal().printError(Terminal.isJournal ? "<\(priority)>\(line)" : "ckbell: \(label)\(line)")
  }
}
