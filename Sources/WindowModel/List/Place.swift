import AgentAPI
import Platform
import Rendering
import Vocabulary

/// Which items the list shows.
package enum Place: Sendable, Hashable {
  case unread, all
  case account(String)
  case subscription(String)
  /// The items that one banner stood for.
  case summary(String)

  package var title: String {
    switch self {
    case .unread: localized("Unread")
    case .all: localized("All")
    case .account(let name), .subscription(let name): name
    case .summary: localized("Summary")
    }
  }

  package var subscription: String? { if case .subscription(let name) = self { name } else { nil } }

  /// The one account whose items this lists, if there is one.
  package func account(in status: AgentStatus?) -> String? {
    if case .account(let name) = self { return name }
    return status?.accounts.first { $0.subscriptions.contains { $0.name == subscription } }?.name
  }

  /// A search covers read items even in Unread.
  func filter(searching search: String) -> ItemFilter {
    var filter = ItemFilter(includesRead: self != .unread || !search.isEmpty)
    filter.search = search.isEmpty ? nil : search
    switch self {
    case .unread, .all: break
    case .account(let name): filter.account = name
    case .subscription(let name): filter.subscription = name
    case .summary(let id): filter.summary = id
    }
    return filter
  }
}

/// A subscription's two views.
package enum ListMode: String, Sendable {
  case changes, records
}
