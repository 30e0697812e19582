import Configuration
import LocalServer
import Platform

/// `ckbell complete WORD…`, which the shells' completion scripts call.
@MainLoop
enum Completion {
  /// What may follow `words`. With none, the shell offers files.
  static func candidates(after words: [String]) -> [String] {
    guard let command = Command.all.first(where: { $0.name == words.first }) else {
      return Command.all.map(\.name) + ["--help", "--version"]
    }
    // A broken or missing configuration has no names to offer.
    let settings = try? Settings(contentsOf: Locations.standard.configuration)
    let accounts = settings?.accounts.map(\.name) ?? []
    if let option = command.options.first(where: { "--" + $0.name == words.last }),
      let value = option.value
    {
      return ["account": accounts, "fault": Faults.names][option.name] ?? choices(in: value)
    }
    let operands =
      switch command.name {
      case "login", "logout", "remove": accounts
      case "subscribe", "unsubscribe": settings?.subscriptions.map(\.name) ?? []
      case "record" where words.count == 1: choices(in: command.operands.prefix { $0 != " " })
      default: [String]()
      }
    return operands + command.options.map { "--" + $0.name }
  }

  private static func choices(in text: some StringProtocol) -> [String] {
    text.contains("|") ? text.split(separator: "|").map { String($0) } : []
  }
}
