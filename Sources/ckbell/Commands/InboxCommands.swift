import Agent
import CloudKitModel
import Configuration
import Desktop
import Inbox
import Platform

extension Command {
  static let history = Command(
    "history", "", "List the unread items, oldest first",
    options: [
      Option("all", "List the read ones too"),
      Option("search", "TEXT", "Only those with all these words, read or not"),
      Option("subscription", "NAME", "Only this subscription's"),
      Option(
        "since", "WHEN",
        "Only changes since a time such as 09:00 or 2030-01-02, or within the last 2h"),
      Option("limit", "N", "Only the newest N"), .json,
    ]
  ) { call in
    var filter = History.Filter(includesRead: call.has("all") || call.has("search"))
    (filter.search, filter.subscription) = (call["search"], call["subscription"])
    filter.since = try call["since"].map { text in
      let now = SystemClock().now
      guard
        let time = Duration(parsing: text).map({ now - $0 })
          ?? Timestamp(typed: text, now: now, isPast: true)
      else {
        throw ValueError(
          "--since: '\(text)' is not a time. Write one such as 2h, 09:00, 2030-01-02 or \"2030-01-02 09:00\"."
        )
      }
      return time
    }
    let limit = try call.count("limit")
    let inbox: Inbox?
    do { inbox = try call.inboxAsConfigured() } catch let error as OlderAgent {
      guard !["search", "subscription", "since", "limit"].contains(where: call.has) else {
        throw error
      }
      return try await listThroughAgent(call)
    }
    let isForPerson = Terminal.showsOutput && !call.has("json")
    var isEmpty = true
    defer {
      if isEmpty, isForPerson {
        Terminal.print(
          filter.includesRead
            ? "No item was found." : "Nothing is unread. --all lists the read items too.")
      }
    }
    guard let history = inbox?.history else { return }
    if let name = filter.subscription, try history.newest(filter.onlySubscription, limit: 1).isEmpty
    {
      _ = try call.settings().subscription(named: name)
    }
    if let search = filter.search {
      // A running agent builds the index between its own writes, which ours would hold up.
      _ = try? await AgentClient.find(call.locations)?.call(
        "List", .dictionary(["search": .string(search)]), .string(""), .uint32(1))
      try await history.prepareSearch()
    }
    var last = try limit.map { try history.sequence(before: $0, newestOf: filter) } ?? 0
    while let page = try history.oldest(filter, after: last, limit: 500).nonEmpty {
      if isEmpty, isForPerson {
        Terminal.print([
          ("  ID                        RECEIVED          SUBSCRIPTION AND TEXT", .bold)
        ])
      }
      isEmpty = false
      for item in page { call.report(item, line(for: item.json)) }
      last = page[page.count - 1].sequence
    }
  }

  private static func listThroughAgent(_ call: Invocation) async throws {
    let agent = try await AgentClient.require(call.locations)
    var last = ""
    while let page = try await agent.call("Items", .bool(call.has("all")), .string(last)).elements
      .nonEmpty
    {
      for item in page { call.report(item, line(for: item)) }
      last = page[page.count - 1]["id"].string ?? ""
    }
  }

  static let open = Command(
    "open", "[ID|URL]", "Open an item as a click would, or the unread ones"
  ) { call in
    let reference = try call.operands.first.map(call.completedID) ?? ""
    let token = Host.variable("XDG_ACTIVATION_TOKEN") ?? Host.variable("DESKTOP_STARTUP_ID") ?? ""
    if let agent = await AgentClient.find(call.locations) {
      try await agent.call("Open", .string(reference), .string(token))
      return
    }
    var launch = Launch(locations: call.locations)
    launch.click = Click(reference: reference, activationToken: token)
    // Any web page can follow a link, and one to nothing must not start the agent.
    if let id = launch.click?.id,
      try call.inbox().map({ try $0.history.item(id: id) != nil || $0.history.isSummary(id: id) })
        != true
    {
      throw UnknownItem()
    }
    // The launcher runs this command too, and has no terminal to show an error on.
    if reference.isEmpty, !launch.asLastRun.isSetUp, !Terminal.isInteractive {
      try? await launch.offerSetUp(activationToken: token.nonEmpty)
      throw ConfigurationError("There is no account yet. To add one, run: ckbell init")
    }
    _ = try Settings(contentsOf: launch.asLastRun.locations.configuration)
    try await launch.startDetached()
  }

  static let read = Command(
    "read", "[ID…]", "Mark items as read, or all",
    options: [Option("subscription", "NAME", "Mark all of this subscription's")]
  ) { call in
    guard call.operands.isEmpty || !call.has("subscription") else {
      throw ValueError("Name either items or --subscription, not both.")
    }
    let ids = try call.operands.map(call.completedID)
    var filter = History.Filter(includesRead: false)
    filter.subscription = try call.subscriptionName()
    guard let agent = await AgentClient.find(call.locations) else {
      let history = try call.makeInbox().history
      return ids.isEmpty
        ? try await history.markRead(filter) : try history.markRead(ids.map(history.existingItem))
    }
    if let name = filter.subscription {
      try await agent.call("MarkMatching", .dictionary(["subscription": .string(name)]))
    } else if ids.count > 1 {
      try await agent.call("MarkItems", .strings(ids), .bool(true))
    } else {
      try await agent.call("MarkRead", .string(ids.first ?? ""))
    }
  }

  static let unread = Command("unread", "ID…", "Mark items as unread again") { call in
    let ids = try call.operands.map(call.completedID)
    if let agent = await AgentClient.find(call.locations) {
      try await agent.call("MarkItems", .strings(ids), .bool(false))
    } else {
      let history = try call.makeInbox().history
      try history.markUnread(ids.map(history.existingItem))
    }
  }

  static let mute = Command(
    "mute", "[DURATION]", "Postpone banners and sounds, for a while or until unmute",
    options: [
      Option("until", "TIME", "Such as 07:00 or \"2030-01-02 07:00\""),
      Option("subscription", "NAME", "Only this subscription"),
    ]
  ) { call in
    let now = SystemClock().now
    let duration = try call.operands.first.map(Duration.init(argument:))
    guard duration == nil || !call.has("until") else {
      throw ValueError("Give either a duration or --until, not both.")
    }
    let end =
      try duration.map { now + $0 }
      ?? call["until"].map { text in
        guard let time = Timestamp(typed: text, now: now, isPast: false), time > now else {
          throw ValueError(
            "--until: '\(text)' is not a time to come. Write one such as 07:00 or \"2030-01-02 07:00\"."
          )
        }
        return time
      }
    let name = try call.subscriptionName()
    if let agent = await AgentClient.find(call.locations) {
      if name == nil, !call.has("until") {
        try await agent.call("Mute", .uint32(UInt32(clamping: duration?.components.seconds ?? 0)))
      } else {
        try await agent.call(
          "MuteUntil", .string(name ?? ""),
          .string(end.map { ($0 + .milliseconds(999)).iso8601 } ?? ""))
      }
    } else {
      try call.makeInbox().mutes.set(
        Mute(subscription: name, end: end.map(Mute.End.at) ?? .whenLifted))
    }
    Terminal.print(
      "Muted\(name.map { " " + $0 } ?? "") until \(end?.local() ?? "ckbell unmute"). Items still reach the history."
    )
  }

  static let unmute = Command(
    "unmute", "", "End every mute, and announce what is still unread",
    options: [Option("subscription", "NAME", "End only this subscription's")]
  ) { call in
    let name = try call.subscriptionName()
    guard let agent = await AgentClient.find(call.locations) else {
      try call.inbox()?.mutes.lift(subscription: name)
      return
    }
    if let name {
      try await agent.call("UnmuteSubscription", .string(name))
    } else {
      try await agent.call("Unmute")
    }
  }

  static let retry = Command("retry", "", "Run on-change again for the items that were parked") {
    call in
    let count =
      if let agent = await AgentClient.find(call.locations) {
        Int(try await agent.call("Retry").integer ?? 0)
      } else {
        try call.inbox()?.commands.retryParked() ?? 0
      }
    Terminal.print("Items queued again: \(count)")
  }

  /// An item on one line, with a star if it is unread.
  static func line(for item: JSON) -> String {
    let time = item["receivedAt"].string.flatMap(Timestamp.init(iso8601:))?.local("%F %H:%M") ?? ""
    let text = [item["title"].string, item["body"].string?.nonEmpty].compactMap(\.self).joined(
      separator: ": ")
    return
      "\(item["read"].isTrue ? " " : "*") \(item["id"].string ?? "")  \(time)  \(item["subscription"].string ?? "")  \(text.shortened(to: 200))"
      .printableLine
  }
}

extension Invocation {
  /// The id that starts with `text`, if there is just one. Anything else is left as it is.
  func completedID(_ text: String) throws -> String {
    guard (1..<24).contains(text.count), text.allSatisfy(\.isHexDigit) else { return text }
    let items = try inbox()?.history.items(startingWith: text.lowercased()) ?? []
    guard items.count < 2 else {
      throw ValueError("Several items' ids start with \(text). Type more of it.")
    }
    return items.first?.id ?? text
  }

  /// The value of `--subscription`, as the configuration spells it.
  func subscriptionName() throws -> String? {
    try self["subscription"].map { try settings().subscription(named: $0).name }
  }

  /// The store, without the accounts that have left the configuration while no agent ran.
  fileprivate func inboxAsConfigured() throws -> Inbox? {
    let launch = Launch(locations: locations)
    guard let inbox = try inbox() else { return nil }
    if !launch.isStateInUse,
      let settings = try? Settings(contentsOf: launch.asLastRun.locations.configuration)
    {
      try inbox.profiles.retain(settings.accounts)
    }
    return inbox
  }
}

extension History.Filter {
  fileprivate var onlySubscription: History.Filter {
    var filter = History.Filter(includesRead: true)
    filter.subscription = subscription
    return filter
  }
}
