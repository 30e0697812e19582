import CloudKitModel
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

  /// The filter for `List`. A search covers read items too.
  package func filter(searching search: String) -> [String: Variant] {
    var filter: [String: Variant] = ["all": .bool(self != .unread || !search.isEmpty)]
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
  package var detail: String = ""

  package var spokenName: String {
    [place.title, unread > 0 ? "\(unread) unread" : nil, health?.words].compactMap(\.self)
      .joined(separator: ", ")
  }

  package static func all(in status: JSON) -> [SidebarEntry] {
    var entries = [
      SidebarEntry(
        place: .unread, unread: Int(status["unread"].integer ?? 0),
        health: status["mutedUntil"].present == nil ? nil : .muted),
      SidebarEntry(place: .all),
    ]
    for account in status["accounts"].elements {
      let health = Health(named: account["state"])
      entries.append(
        SidebarEntry(
          place: .account(account["name"].string ?? ""), health: health,
          detail: account["detail"].string ?? ""))
      for subscription in account["subscriptions"].elements {
        let own = Health(named: subscription["state"])
        // What the account's line says already is not repeated.
        let isWorthShowing = own != health && own != .connected
        let muted: Health? = subscription["mutedUntil"].present == nil ? nil : .muted
        entries.append(
          SidebarEntry(
            place: .subscription(subscription["name"].string ?? ""),
            unread: Int(subscription["unread"].integer ?? 0),
            health: isWorthShowing ? own : muted,
            detail: subscription["detail"].string ?? ""))
      }
    }
    return entries
  }
}
