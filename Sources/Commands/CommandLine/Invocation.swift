import Agent
import AgentAPI
import CloudKitModel
import Configuration
import Diagnostics
import Inbox
import Platform
import Setup
import Vocabulary

/// A command's options and operands.
@MainLoop
struct Invocation {
  private let parsed: ParsedOptions
  let locations: Locations
  let command: Command
  let console: any Console
  private let bus: @MainLoop () throws -> Bus

  init(of command: Command, arguments: [String], in environment: CommandEnvironment) throws {
    let usage = "See: ckbell \(command.name) --help"
    // GOption would ignore the value in `--flag=false`. Only a flag that sets a key may have one.
    let assigned = arguments.prefix { $0 != "--" }.compactMap {
      $0.after(prefix: "--")?.halves(around: "=")?.before
    }
    let keys = command.options.compactMap(\.key?.name)
    let bare = command.options.filter { $0.value == nil }.map(\.name)
    if let flag = bare.first(where: { assigned.contains($0) && !keys.contains($0) }) {
      throw ValueError("--\(flag) takes no value. \(usage)")
    }
    let flags = bare.filter { !assigned.contains($0) }
    do {
      parsed = try ParsedOptions(
        arguments, flags: flags, values: command.options.map(\.name).filter { !flags.contains($0) })
    } catch {
      // A mistyped option's value may be a secret.
      let problem = "\(error)".halves(around: "=")?.before ?? "\(error)"
      let suggestion = problem.after(prefix: "Unknown option ")?.suggestion(
        among: command.options.map { "--" + $0.name })
      throw ValueError("\(problem)." + (suggestion ?? " " + usage))
    }
    guard command.operandCounts.contains(parsed.operands.count) else {
      let stray = zip(arguments, arguments.dropFirst()).first {
        [flags = parsed.flags] option, next in
        option.after(prefix: "--").map(flags.contains) == true
          && ["true", "false"].contains(next)
      }
      let remedy = stray.map { "Write \($0)=\($1)." } ?? usage
      throw ValueError(
        "\(command.name) takes \(command.operands.nonEmpty ?? "no operands"). \(remedy)")
    }
    var locations = environment.locations
    locations.configuration =
      parsed.values["config"]?.last.map { Files.absolute($0) } ?? locations.configuration
    self.locations = locations
    self.command = command
    console = environment.console
    bus = environment.bus
  }

  var operands: [String] { parsed.operands }

  func has(_ name: String) -> Bool { parsed.flags.contains(name) || parsed.values[name] != nil }

  /// The option's last value.
  subscript(name: String) -> String? { parsed.values[name]?.last }

  /// The option's value as a number above zero.
  func count(_ name: String) throws -> Int? {
    try self[name].map { text in
      guard let count = Int(text), count > 0 else {
        throw ValueError("--\(name): '\(text)' is not a number above 0. Write one such as 20.")
      }
      return count
    }
  }

  func all(_ name: String) -> [String] { parsed.values[name] ?? [] }

  /// The options that stand for configuration keys. A flag means `true`.
  func values(for keys: [ConfigurationKey]) -> [String: String] {
    var values: [String: String] = [:]
    for key in keys where has(key.name) { values[key.name] = self[key.name] ?? "true" }
    return values
  }

  /// `nil` when no agent runs. This never starts one.
  func runningAgent() async -> AgentClient? {
    // Without a session bus there is no agent to find.
    guard let bus = try? bus() else { return nil }
    return await AgentClient.find(named: locations.busName, on: bus)
  }

  func requireAgent() async throws -> AgentClient {
    guard let agent = await AgentClient.find(named: locations.busName, on: try bus()) else {
      throw AgentError.notRunning
    }
    return agent
  }

  func settings() throws -> Settings {
    let settings = try Settings(contentsOf: locations.configuration)
    EventLog.current.mask.add(wordsOf: settings)
    return settings
  }

  /// The one that `--account` names, or the only one.
  func account(in settings: Settings) throws -> AccountSettings {
    do { return try settings.account(named: self["account"]) } catch {
      throw ValueError("--account: \(error)")
    }
  }

  /// A store that cannot be read only leaves the sampler without the records seen.
  func sampler(for account: AccountSettings, in settings: Settings) throws -> Sampler {
    try Sampler(
      account: account, settings: settings, locations: locations, history: try inbox()?.history)
  }

  /// The store, unless there is none yet.
  func inbox() throws -> Inbox? { Files.exists(locations.store) ? try makeInbox() : nil }

  func makeInbox() throws -> Inbox {
    // A migration would take the store from under an agent that reads the old format.
    if (try? Inbox.isOutdated(at: locations.store)) == true
      && Launch(locations: locations).isStateInUse
    {
      throw AgentError.older
    }
    return try Inbox(path: locations.store, clock: SystemClock())
  }

  /// Whether a person reads the output, who also gets headings and a line for an empty result.
  var isForPerson: Bool { console.showsOutput && !has("json") }

  func warn(_ warnings: [String]) {
    for warning in warnings { console.printError("ckbell: warning: " + warning) }
  }

  /// Prints JSON under `--json`, and otherwise the text.
  func report(_ json: some JSONRepresentable, _ text: @autoclosure () -> String) {
    if has("json") { console.print(json: json) } else { console.print(text()) }
  }
}
