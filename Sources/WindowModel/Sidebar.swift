import CloudKitModel
import Configuration
import Platform

/// Which items the list shows.
package enum Place: Sendable, Hashable {
  case unread, all
  case account(String)
  case subscription(String)
  /// The items that one banner stood for.
  case summary(String)

  package var title: String {
    switch self {
    case .unread: "Unread"
    case .all: "All"
    case .account(let name), .subscription(let name): name
    case .summary: "Summary"
    }
  }

  package var subscription: String? {
    if case .subscription(let name) = self { name } else { nil }
  }

  /// The one account whose items this lists, if there is one.
  package func account(in settings: Settings) -> String? {
    switch self {
    case .unread, .all, .summary: nil
    case .account(let name): name
    case .subscription(let name): settings.subscriptions.first { $0.name == name }?.account
    }
  }

  /// A search covers read items even in Unread.
  package func listsReadItems(searching search: String) -> Bool {
    self != .unread || !search.isEmpty
  }

  /// The filter for `List`.
  package func filter(searching search: String) -> [String: Variant] {
    var filter: [String: Variant] = ["all": .bool(listsReadItems(searching: search))]
    if !search.isEmpty { filter["search"] = .string(search) }
    switch self {
    case .unread, .all: break
    case .account(let name): filter["account"] = .string(name)
    case .subscription(let name): filter["subscription"] = .string(name)
    case .summary(let id): filter["summary"] = .string(id)
    }
    return filter
  }
}

/// One line of the sidebar.
package struct SidebarEntry: Sendable, Equatable {
  package enum Health: String, Sendable {
    case connected, polling, starting, offline, blocked, muted
    case signedOut = "signed-out"

    package var words: String { self == .signedOut ? "signed out" : rawValue }
  }

  package let place: Place
  package var unread: Int = 0
  /// `nil` where there is nothing to say.
  package var health: Health?
  private var detail: String = ""

  package var spokenName: String {
    [place.title, unread > 0 ? "\(unread) unread" : nil, health?.words].compactMap(\.self)
      .joined(separator: ", ")
  }

  /// For the icon of `health`.
  package var tooltip: String {
    guard let health else { return "" }
    guard !detail.isEmpty else { return health.words }
    return health.words + (health == .muted ? " " : ": ") + detail
  }

  package static func all(in status: JSON) -> [SidebarEntry] {
    var entries = [entry(for: .unread, from: status), SidebarEntry(place: .all)]
    for account in status["accounts"].elements {
      let accountHealth = Health(named: account["state"])
      entries.append(
        SidebarEntry(
          place: .account(account["name"].string ?? ""), health: accountHealth,
          detail: account["detail"].string ?? ""))
      entries += account["subscriptions"].elements.map {
        entry(forSubscription: $0, accountHealth: accountHealth)
      }
    }
    return entries
  }

  private static func entry(forSubscription report: JSON, accountHealth: Health?) -> SidebarEntry {
    var entry = entry(for: .subscription(report["name"].string ?? ""), from: report)
    let health = Health(named: report["state"])
    // What the account's line says already is not repeated.
    if health != accountHealth, health != .connected {
      entry.health = health
      entry.detail = report["detail"].string ?? ""
    }
    return entry
  }

  /// - Parameter report: A status or one of its subscriptions, with an unread count and a mute.
  private static func entry(for place: Place, from report: JSON) -> SidebarEntry {
    var entry = SidebarEntry(place: place, unread: Int(report["unread"].integer ?? 0))
    if let end = MuteEnd(in: report) {
      entry.health = .muted
      entry.detail = end.words
    }
    return entry
  }
}
