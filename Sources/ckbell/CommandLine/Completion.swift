import Configuration
import Inbox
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
    let subscriptions = settings?.subscriptions.map(\.name) ?? []
    let types = Set(settings?.subscriptions.compactMap(\.source.recordType) ?? []).sorted()
    if let option = command.options.first(where: { "--" + $0.name == words.last }),
      let value = option.value
    {
      let cues = ["none"] + Cue.allCases.map(\.rawValue)
      let named = [
        "account": accounts, "subscription": subscriptions, "record-type": types,
        "fault": Faults.names,
        "fires-on": ["create", "update", "delete"],
        "message-actions": MessageAction.allCases.map(\.rawValue), "in-foreground": cues,
        "in-background": cues,
      ]
      return named[option.name] ?? choices(in: value)
    }
    let operands =
      switch command.name {
      case "login", "logout", "remove": accounts
      case "subscribe", "unsubscribe", "preview": subscriptions
      case "schema": types
      case "act" where words.count == 2: settings?.actions.map(\.name) ?? []
      case "open", "read", "act": newestIDs(includesRead: false)
      case "unread": newestIDs(includesRead: true)
      case "record" where words.count == 2: types
      case "record" where words.count == 1: choices(in: command.operands.prefix { $0 != " " })
      default: [String]()
      }
    return operands + command.options.map { "--" + $0.name }
  }

  private static func newestIDs(includesRead: Bool) -> [String] {
    let history = try? Invocation(of: .history, arguments: []).inbox()?.history
    return (try? history?.newest(History.Filter(includesRead: includesRead), limit: 50).map(\.id))
      ?? []
  }

  private static func choices(in text: some StringProtocol) -> [String] {
    text.contains("|") ? text.split(separator: "|").map { String($0) } : []
  }
}
