import Agent
import AgentAPI
import CloudKitModel
import Configuration
import Inbox
import Platform
import Setup
import Vocabulary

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
    var filter = ItemFilter(includesRead: call.has("all") || call.has("search"))
    filter.search = call["search"]
    filter.subscription = call["subscription"]
    filter.since = try call["since"].map(time(since:))
    let limit = try call.count("limit")
    let inbox = try call.inboxAsConfigured()
    if let history = inbox?.history, try await list(history, filter: filter, limit: limit, call) {
      return
    }
    if call.isForPerson {
      call.console.print(
        filter.includesRead
          ? "No item was found." : "Nothing is unread. --all lists the read items too.")
    }
  }

  private static func time(since text: String) throws -> Timestamp {
    let now = SystemClock().now
    if let duration = Duration(parsing: text) { return now - duration }
    guard let time = Timestamp(typed: text, now: now, isPast: true) else {
      throw ValueError(
        "--since: '\(text)' is not a time. Write one such as 2h, 09:00, 2030-01-02 or \"2030-01-02 09:00\"."
      )
    }
    return time
  }

  /// Returns whether there was any item.
  private static func list(
    _ history: History, filter: ItemFilter, limit: Int?, _ call: Invocation
  ) async throws -> Bool {
    if let name = filter.subscription {
      var anyOfItsItems = ItemFilter(includesRead: true)
      anyOfItsItems.subscription = name
      // A name that neither the history nor the configuration has is a mistake.
      if try history.newest(anyOfItsItems, limit: 1).isEmpty { _ = try call.subscriptionName() }
    }
    if filter.search != nil {
      try await waiting("Indexing the history") {
        // A running agent builds the index between its own writes, which ours would hold up.
        _ = try? await call.runningAgent()?.list(filter, limit: 1)
        try await history.prepareSearch()
      }
    }
    var hasItems = false
    var last = try limit.map { try history.sequence(before: $0, newestOf: filter) } ?? 0
    while let page = try history.oldest(filter, after: last, limit: 500).nonEmpty {
      if !hasItems, call.isForPerson {
        call.console.print([
          ("  ID                        RECEIVED          SUBSCRIPTION AND TEXT", .bold)
        ])
      }
      hasItems = true
      for item in page.map(\.report) { call.report(item, line(for: item)) }
      last = page[page.count - 1].sequence
    }
    return hasItems
  }

  /// An item on one line, with a star if it is unread.
  static func line(for item: ItemReport) -> String {
    let text = [item.title, item.body.nonEmpty].compactMap(\.self).joined(separator: ": ")
      .shortened(to: 200)
    let mark = item.state == .unread ? "*" : " "
    return "\(mark) \(item.id)  \(item.receivedAt.local("%F %H:%M"))  \(item.subscription)  \(text)"
      .printableLine
  }
}

extension Invocation {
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
