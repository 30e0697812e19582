import Agent
import CloudKitModel
import Configuration
import Inbox
import Platform

/// A command's options and operands.
@MainLoop
struct Invocation {
  private let parsed: ParsedOptions
  let locations: Locations

  init(of command: Command, arguments: [String]) throws {
    let usage = "See: ckbell \(command.name) --help"
    // GOption would ignore the value in `--flag=false`. Only a flag that sets a key may have one.
    let assigned = arguments.prefix { $0 != "--" }.compactMap {
      $0.after(prefix: "--")?.halves(around: "=")?.before
    }
    let keys = SubscriptionSettings.keys + AccountSettings.keys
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
      let stranger = problem.after(prefix: "Unknown option ")
      throw ValueError(
        "\(problem).\(stranger?.suggestion(among: command.options.map { "--" + $0.name }) ?? " " + usage)"
      )
    }
    let words = command.operands.split(separator: " ")
    guard parsed.operands.count >= words.count(where: { !$0.hasPrefix("[") }),
      parsed.operands.count <= words.count || command.operands.contains("…")
    else {
      throw ValueError(
        "\(command.name) takes \(command.operands.nonEmpty ?? "no operands"). \(usage)")
    }
    var locations = Locations.standard
    locations.configuration =
      parsed.values["config"]?.last.map { Files.absolute($0) } ?? locations.configuration
    self.locations = locations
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
  func values(for keys: [String]) -> [(key: String, value: String)] {
    keys.filter(has).map { ($0, self[$0] ?? "true") }
  }

  func settings() throws -> Settings { try Settings(contentsOf: locations.configuration) }

  /// The store, unless there is none yet.
  func inbox() throws -> Inbox? { Files.exists(locations.store) ? try makeInbox() : nil }

  func makeInbox() throws -> Inbox {
    // A migration would take the store from under an agent that reads the old format.
    if (try? Inbox.isOutdated(at: locations.store)) == true
      && Launch(locations: locations).isStateInUse
    {
      throw OlderAgent()
    }
    do {
      return try Inbox(path: locations.store, clock: SystemClock())
    } catch let error as DatabaseError where error.isDamage {
      throw PlatformError("\(error). Start the agent, which sets a damaged store aside")
    }
  }

  /// Prints JSON under `--json`, and otherwise the text.
  func report(_ json: some JSONRepresentable, _ text: @autoclosure () -> String) {
    if has("json") { Terminal.print(json: json) } else { Terminal.print(text()) }
  }
}

extension Timestamp {
  /// Reads a local `07:00`, `2030-01-02` or `2030-01-02 07:00`, or ISO 8601 with an offset. A time
  /// of day alone is its next occurrence, or with `isPast` its last.
  init?(typed text: String, now: Timestamp, isPast: Bool) {
    let (zone, day) = (LocalZone(), Int64(86_400))
    if text.contains(":"), let minute = minuteOfDay(text) {
      let today = zone.wallSeconds(at: now) / day * day + Int64(minute) * 60
      let candidates = [today - day, today, today + day].map(zone.time(atWallSeconds:))
      guard
        let found = isPast
          ? candidates.last(where: { $0 <= now }) : candidates.first(where: { $0 > now })
      else { return nil }
      self = found
    } else if let date = Timestamp(iso8601: String(text.prefix(10))), text.count >= 10,
      let minute = text.count == 10 ? 0 : minuteOfDay(String(text.dropFirst(11)))
    {
      self = zone.time(atWallSeconds: date.milliseconds / 1000 + Int64(minute) * 60)
    } else {
      self.init(iso8601: text)
    }
  }
}

extension Duration {
  init(argument text: String) throws {
    guard let duration = Duration(parsing: text), duration >= .seconds(1) else {
      throw ValueError("'\(text)' is not a duration. Write one such as 30s, 5m or 1h30m.")
    }
    self = duration
  }
}
