import AgentAPI
import CloudKitModel
import Configuration
import Packaging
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

  /// Returns the exit status: 0 for success, 1 for failure, 2 for a mistake in usage or configuration.
  static func main(_ arguments: [String]) async -> Int32 {
    do {
      try await dispatch(arguments)
      return 0
    } catch let exit as Exit {
      return exit.status
    } catch {
      Terminal.printError("ckbell: \(explanation(of: error))")
      if case AgentError.invalid = error { return 2 }
      return error is ConfigurationError || error is ValueError ? 2 : 1
    }
  }

  private static func dispatch(_ arguments: [String]) async throws {
    let (name, rest) = separatingName(from: arguments)
    switch name {
    case "version",
      nil where rest == ["--version"]:
      Terminal.print("ckbell \(version)")
    case "complete": Completion.candidates(after: rest).forEach(Terminal.print)
    case "help": Terminal.print(try rest.first.map(named)?.help ?? overview)
    case nil where rest == ["--help"] || rest == ["-h"]: Terminal.print(overview)
    case nil:
      Terminal.printError(overview)
      throw Exit(status: 2)
    case let name?:
      let command = try named(name)
      if rest.prefix(while: { $0 != "--" }).contains(where: { $0 == "--help" || $0 == "-h" }) {
        return Terminal.print(command.help)
      }
      let call = try Invocation(of: command, arguments: rest)
      try await call.observing { try await command.action(call) }
    }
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

  private static func named(_ name: String) throws -> Command {
    guard let command = all.first(where: { $0.name == name }) else {
      let advice = name.suggestion(among: all.map(\.name)) ?? " See: ckbell --help"
      throw ValueError("There is no command '\(name)'." + advice)
    }
    return command
  }

  private static func explanation(of error: any Error) -> String {
    guard let error = error as? CloudKitError else { return "\(error)" }
    return switch error.code {
    case .authenticationRequired:
      "nobody is signed in, or the sign-in has expired. Run: ckbell login [ACCOUNT]"
    case .authenticationFailed: "\(error). Check the account with: ckbell doctor"
    default: error.isTransient ? "the server is busy: \(error.inFull). Try again later" : "\(error)"
    }
  }

  private static var overview: String {
    let width = all.map(\.name.count).max() ?? 0
    let lists = groups.map { title, commands in
      ([title + ":"]
        + commands.map {
          "  \($0.name)\(String(repeating: " ", count: width - $0.name.count))  \($0.summary)"
        }).joined(separator: "\n")
    }
    return """
      ckbell brings CloudKit and ntfy notifications to the Linux desktop.

      Usage: ckbell COMMAND [OPTION…]

      \(lists.joined(separator: "\n\n"))

      Examples:
        ckbell demo
        ckbell subscribe houses --record-type House --title "A new house in {city}"
        ckbell history --search invoice --since 2d

      ckbell COMMAND --help tells more, as do man ckbell and man 5 ckbell.
      """
  }

  private var help: String {
    let rows = options.map { ["  --\($0.name)\($0.value.map { " " + $0 } ?? "")", $0.summary] }
    let usage = ["Usage: ckbell", name, "[OPTION…]", operands].joined(separator: " ").trimmed
    return [usage, summary + ".", details, table(rows)].compactMap(\.self).joined(separator: "\n\n")
  }
}

/// Ends a command that has said all there is to say.
struct Exit: Error {
  let status: Int32
}
