import CloudKitModel
import Platform

/// One of the program's commands. Parsing, help and completion are all read off these.
@MainLoop
struct Command {
  static let groups: [(title: String, commands: [Command])] = [
    ("Setting up", [.demo, .initialize, .login, .logout, .remove, .install, .uninstall]),
    ("Subscriptions", [.subscribe, .unsubscribe, .subscriptions, .preview, .schema, .action]),
    ("The agent", [.start, .run, .status, .refresh, .log, .doctor, .mute, .unmute, .retry, .quit]),
    ("The inbox", [.watch, .history, .list, .open, .read, .unread, .act, .edit, .forget]),
    ("For developers", [.decode, .record, .serve]),
  ]
  static let all: [Command] = groups.flatMap(\.commands)

  let name: String
  /// As the help shows them: `NAME`, `[NAME]`, or ending in `…` for any number.
  let operands: String
  let summary: String
  let options: [Option]
  let details: String?
  let action: @MainLoop (Invocation) async throws -> Void

  init(
    _ name: String, _ operands: String = "", _ summary: String, options: [Option] = [],
    details: String? = nil,
    action: @escaping @MainLoop (Invocation) async throws -> Void
  ) {
    self.name = name
    self.operands = operands
    self.summary = summary
    self.options = options + [.config, .verbose, Option("help", "Show this help")]
    self.details = details
    self.action = action
  }

  var operandCounts: ClosedRange<Int> {
    let words = operands.split(separator: " ")
    return words.count { !$0.hasPrefix("[") }...(operands.contains("…") ? .max : words.count)
  }

  /// Takes out the command's name. The options that every command has may come before it.
  static func separatingName(from arguments: [String]) -> (name: String?, rest: [String]) {
    let position = arguments.indices.first { index in
      let isConfigurationPath = index > 0 && arguments[index - 1] == "--config"
      return !arguments[index].hasPrefix("-") && !isConfigurationPath
    }
    var rest = arguments
    let name = position.map { rest.remove(at: $0) }
    return (name, rest)
  }

  /// Whether it is the agent that calls the server for this command.
  var worksThroughAgent: Bool { !["run", "log", "serve", "demo"].contains(name) }

  /// An agent of an older release stops every command but those that replace it, report it or never meet it.
  var needsCurrentAgent: Bool {
    usesAccounts && !["doctor", "schema", "preview", "record"].contains(name)
  }

  /// Whether it may read an account's sign-in or history, in its own process.
  var usesAccounts: Bool {
    !["quit", "start", "run", "install", "uninstall", "demo", "decode", "serve"].contains(name)
  }

  var help: String {
    let rows = options.map { ["  --\($0.name)\($0.value.map { " " + $0 } ?? "")", $0.summary] }
    let usage = ["Usage: ckbell", name, "[OPTION…]", operands].joined(separator: " ").trimmed
    return [usage, summary + ".", details, table(rows)].compactMap(\.self).joined(separator: "\n\n")
  }
}

/// Ends a command that has said all there is to say.
struct Exit: Error {
  let status: Int32
}
