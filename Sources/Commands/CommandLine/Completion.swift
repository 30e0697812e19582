import AgentAPI
import CloudKitModel
import Configuration
import Inbox
import LocalServer
import Platform
import Vocabulary

/// `ckbell complete WORD…`, which the shells' completion scripts call. A configuration or a store
/// that is missing or broken has no names to offer, and no error is printed into the user's line.
@MainLoop
struct Completion {
  private let command: Command
  /// What has been typed so far, without the command's name.
  private let words: [String]
  private let settings: Settings?
  private let environment: CommandEnvironment

  /// What may follow `words`. With none, the shell offers files.
  static func candidates(after words: [String], in environment: CommandEnvironment) -> [String] {
    guard words.last != "--config" else { return [] }
    let (name, rest) = Command.separatingName(from: words)
    guard let command = Command.all.first(where: { $0.name == name }) else {
      return Command.all.map(\.name) + ["--help", "--version"]
    }
    return Completion(command: command, words: rest, in: environment).candidates
  }

  private init(command: Command, words: [String], in environment: CommandEnvironment) {
    self.environment = environment
    self.command = command
    self.words = words
    let named = zip(words, [""] + words).compactMap { word, previous in
      previous == "--config" ? word : word.after(prefix: "--config=")
    }
    settings = try? Settings(
      contentsOf: named.last.map { Files.absolute($0) } ?? environment.locations.configuration)
  }

  private var candidates: [String] {
    if let option = words.last.flatMap(optionWithValue) { return values(of: option) }
    return nextOperands + command.options.map { "--" + $0.name }
  }

  private func optionWithValue(_ word: String) -> Option? {
    command.options.first { "--" + $0.name == word && $0.value != nil }
  }

  private func values(of option: Option) -> [String] {
    switch option.name {
    case "account": accounts
    case "subscription", "subscriptions": subscriptions
    case "record-type": recordTypes
    case "zone": zones
    case "sort", "fields", "where": fields
    case "fault": Faults.names
    default: option.key?.choices ?? Self.choices(in: option.value ?? "")
    }
  }

  private var nextOperands: [String] {
    let typed = zip(words, [""] + words).filter { word, previous in
      !word.hasPrefix("-") && optionWithValue(previous) == nil
    }.map(\.0)
    guard typed.count < command.operandCounts.upperBound else { return [] }
    return switch (command.name, typed.count) {
    case ("login", _), ("logout", _), ("remove", _), ("refresh", _): accounts
    case ("subscribe", _), ("unsubscribe", _), ("preview", _), ("list", _): subscriptions
    case ("schema", _): recordTypes
    case ("action", 0): Command.ActionVerb.allCases.map(\.rawValue)
    case ("act", 1...), ("action", _): settings?.actions.map(\.name) ?? []
    case ("open", _), ("read", _), ("act", _): newestIDs(includesRead: false)
    case ("unread", _), ("forget", _), ("edit", 0): newestIDs(includesRead: true)
    case ("record", 0): RecordTool.Verb.allCases.map(\.rawValue)
    case ("record", 1) where typed[0] == "save" || typed[0] == "query": recordTypes
    default: []
    }
  }

  private var accounts: [String] { settings?.accounts.map(\.name) ?? [] }
  private var subscriptions: [String] { settings?.subscriptions.map(\.name) ?? [] }
  private var sources: [Source] { settings?.subscriptions.map(\.source) ?? [] }
  private var recordTypes: [String] {
    Set(sources.compactMap(\.recordType) + knownTypes.map { CoreData.plain($0.name) }).sorted()
  }

  /// Of the type or the subscription that has been typed, or else of all.
  private var fields: [String] {
    let typed = words.map { $0.after(prefix: "--record-type=") ?? $0 }
    let wanted =
      typed
      + (settings?.subscriptions.filter { typed.contains($0.name) }.compactMap(\.source.recordType)
        ?? [])
    let all = knownTypes
    let types =
      all.filter { wanted.map(CoreData.plain).contains(CoreData.plain($0.name)) }.nonEmpty ?? all
    return Set(types.flatMap(\.displayFields).map { CoreData.plain($0.name) }).sorted() + [
      "creationDate", "modificationDate",
    ]
  }

  private var knownTypes: [ContainerSchema.RecordType] {
    let history = try? Invocation(of: .history, arguments: [], in: environment).inbox()?.history
    return (settings?.accounts ?? []).filter { $0.cloudKit != nil }.flatMap { account in
      settings?.schemas[account.name]?.types
        ?? ContainerSchema(sampling: (try? history?.copies(of: account.name, limit: 200)) ?? [])
        .types
    }.filter { !Dialect.isBookkeeping(type: $0.name) }
  }

  private var zones: [String] {
    let named = sources.filter { $0.kind != .topic }.compactMap(\.zone).filter { !$0.isDefault }
    return Set(named.map(\.name)).sorted()
  }

  private func newestIDs(includesRead: Bool) -> [String] {
    let history = try? Invocation(of: .history, arguments: [], in: environment).inbox()?.history
    let items = try? history?.newest(ItemFilter(includesRead: includesRead), limit: 50)
    return items?.map(\.id) ?? []
  }

  private static func choices(in text: String) -> [String] {
    text.contains("|") ? text.split(separator: "|").map(String.init) : []
  }
}
