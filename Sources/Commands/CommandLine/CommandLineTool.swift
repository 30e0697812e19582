import AgentAPI
import CloudKitModel
import Configuration
import Packaging
import Platform
import Vocabulary

/// The `ckbell` program: finds the command that the arguments name, and runs it.
@MainLoop
package struct CommandLineTool {
  private let environment: CommandEnvironment
  private var console: any Console { environment.console }

  package init(in environment: CommandEnvironment) { self.environment = environment }

  /// Returns the exit status: 0 for success, 1 for failure, 2 for a mistake in usage or configuration.
  package func run(_ arguments: [String]) async -> Int32 {
    do {
      try await dispatch(arguments)
      return 0
    } catch let exit as Exit {
      return exit.status
    } catch {
      console.printError("ckbell: \(explanation(of: error))")
      if case AgentError.invalid = error { return 2 }
      return error is ConfigurationError || error is any Mistake ? 2 : 1
    }
  }

  private func dispatch(_ arguments: [String]) async throws {
    let (name, rest) = Command.separatingName(from: arguments)
    switch name {
    case "version",
      nil where rest == ["--version"]:
      console.print("ckbell \(version)")
    case "complete":
      for word in Completion.candidates(after: rest, in: environment) { console.print(word) }
    case "help": console.print(try rest.first.map(named)?.help ?? overview)
    case nil where rest == ["--help"] || rest == ["-h"]: console.print(overview)
    case nil:
      console.printError(overview)
      throw Exit(status: 2)
    case let name?:
      let command = try named(name)
      if rest.prefix(while: { $0 != "--" }).contains(where: { $0 == "--help" || $0 == "-h" }) {
        return console.print(command.help)
      }
      let call = try Invocation(of: command, arguments: rest, in: environment)
      if command.needsCurrentAgent { try await call.refuseOlderAgent() }
      if command.usesAccounts {
        await call.followRenamedAccounts()
      }
      do {
        try await call.observing { try await command.action(call) }
      } catch let error as DatabaseError where error.isDamage {
        try await call.handlers().send(.repair)
        // Any other command may have done part of its work.
        guard command.name == Command.history.name else { throw CommandFault.damagedStore(error) }
        try await command.action(call)
      }
    }
  }

  private func named(_ name: String) throws -> Command {
    guard let command = Command.all.first(where: { $0.name == name }) else {
      let advice = name.suggestion(among: Command.all.map(\.name)) ?? " See: ckbell --help"
      throw ValueError("There is no command '\(name)'." + advice)
    }
    return command
  }

  private func explanation(of error: any Error) -> String {
    guard let error = error as? CloudKitError else { return "\(error)" }
    return switch error.code {
    case .authenticationRequired:
      "nobody is signed in, or the sign-in has expired. Run: ckbell login [ACCOUNT]"
    case .authenticationFailed: "\(error). Check the account with: ckbell doctor"
    default: error.isTransient ? "the server is busy: \(error.inFull). Try again later" : "\(error)"
    }
  }

  private var overview: String {
    let width = Command.all.map(\.name.count).max() ?? 0
    let lists = Command.groups.map { title, commands in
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
}
