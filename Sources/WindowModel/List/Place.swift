import AgentAPI
import CloudKitModel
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
  /// The records of a type that no subscription need follow.
  case browse(ListSource)
  case drafts

  package var title: String {
    switch self {
    case .unread: localized("Unread")
    case .all: localized("All")
    case .account(let name), .subscription(let name): name
    case .summary: localized("Summary")
    case .browse(let source): source.recordType
    case .drafts: localized("Drafts")
    }
  }

  package var subscription: String? { if case .subscription(let name) = self { name } else { nil } }

  package var source: ListSource? { if case .browse(let source) = self { source } else { nil } }

  /// Drafts and a browsed type are no part of the history.
  package var hasItems: Bool { self != .drafts && source == nil }

  /// The one account whose items this lists, if there is one.
  package func account(in status: AgentStatus?) -> String? {
    if case .account(let name) = self { return name }
    if let account = source?.account { return account }
    return status?.accounts.first { $0.subscriptions.contains { $0.name == subscription } }?.name
  }

  /// A search covers read items even in Unread.
  func filter(searching search: String) -> ItemFilter {
    var filter = ItemFilter(includesRead: self != .unread || !search.isEmpty)
    filter.search = search.isEmpty ? nil : search
    switch self {
    case .unread, .all, .browse, .drafts: break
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

/// How one list is looked at, which it remembers.
package struct Outlook: Sendable, Equatable {
  package var mode: ListMode
  /// It and the order apply to Records.
  package var predicate: String = ""
  /// A field, with `-` before it for the reverse; `nil` for the newest change first.
  package var sort: String?

  package init(mode: ListMode = .changes) { self.mode = mode }

  package var sortField: String? { sort.map { $0.after(prefix: "-") ?? $0 } }

  /// The fields that are sorted or filtered by, which each row shows.
  var columns: [String] {
    let filtered = ((try? Condition(parsing: predicate))?.filters ?? []).compactMap {
      if case .field(let name) = $0.key { CoreData.plain(name) } else { nil }
    }
    return ([sortField].compactMap(\.self) + filtered).distinct
  }
}

extension Place {
  /// `nil` for one that is not worth coming back to.
  var json: JSON? {
    switch self {
    case .all: ["all": true]
    case .account(let name): ["account": name]
    case .subscription(let name): ["subscription": name]
    case .browse(let source): ["browse": source]
    case .unread, .summary, .drafts: nil
    }
  }

  init(json: JSON) {
    self =
      json["subscription"].string.map(Place.subscription)
      ?? json["account"].string.map(Place.account)
      ?? ListSource(json: json["browse"]).map(Place.browse)
      ?? (json["all"].isTrue ? .all : .unread)
  }
}
