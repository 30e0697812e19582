import AgentAPI
import CloudKitModel
import Platform
import Rendering
import Vocabulary

/// One line of the sidebar.
package struct SidebarEntry: Sendable, Equatable {
  package enum Health: Sendable, Hashable {
    case state(ServiceState)
    /// It works, but a lost push would stay lost.
    case pushAlone
    case muted

    package var words: String {
      switch self {
      case .state(.connected): localized("connected")
      case .state(.polling): localized("polling")
      case .state(.starting), .state(.unknown): localized("starting")
      case .state(.offline): localized("offline")
      case .state(.blocked): localized("blocked")
      case .state(.signedOut): localized("signed out")
      case .pushAlone: localized("may miss changes")
      case .muted: localized("muted")
      }
    }

    package var icon: String {
      switch self {
      case .state(.connected): "object-select-symbolic"
      case .state(.polling): "view-refresh-symbolic"
      case .state(.starting), .state(.unknown): "content-loading-symbolic"
      case .state(.offline): "network-offline-symbolic"
      case .state(.blocked), .state(.signedOut), .pushAlone: "dialog-warning-symbolic"
      case .muted: "notifications-disabled-symbolic"
      }
    }

    package var isFault: Bool {
      [.state(.offline), .state(.blocked), .state(.signedOut), .pushAlone].contains(self)
    }
  }

  package let place: Place
  package private(set) var unread: Int = 0
  /// `nil` where there is nothing to say.
  package private(set) var health: Health?
  /// For the icon of `health`.
  package private(set) var tooltip: String = ""

  package var spokenName: String {
    if place == .drafts { return "\(place.title), \(unread)" }
    let count =
      unread > 0 ? localized("{count} unread", plural: "{count} unread", count: unread) : nil
    return [place.title, count, health?.words].compactMap(\.self).joined(separator: ", ")
  }

  /// - Parameters:
  ///   - status: Names the accounts and subscriptions.
  ///   - isCurrent: Otherwise the agent is gone, and the status only says which places there are.
  ///   - drafts: How many records have one.
  ///   - browsed: The type that is being browsed, if any is.
  package static func all(
    in status: AgentStatus, isCurrent: Bool = true, drafts: Int = 0, browsed: ListSource? = nil
  ) -> [SidebarEntry] {
    var entries = [
      SidebarEntry(.unread, unread: status.unread, mutedUntil: status.mutedUntil),
      SidebarEntry(.all),
    ]
    if drafts > 0 { entries.append(SidebarEntry(.drafts, unread: drafts)) }
    for account in status.accounts {
      let hasPushAlone =
        account.state == .connected && account.subscriptions.contains { $0.route == .pushAlone }
      entries.append(
        SidebarEntry(
          .account(account.name), health: hasPushAlone ? .pushAlone : .state(account.state),
          detail: account.detail))
      entries += account.subscriptions.map { subscription in
        // What the account's line says already is not repeated.
        let isPlain = subscription.state == account.state || subscription.state == .connected
        let health: Health? =
          isPlain
          ? (subscription.route == .pushAlone ? .pushAlone : nil) : .state(subscription.state)
        return SidebarEntry(
          .subscription(subscription.name), unread: subscription.unread,
          mutedUntil: subscription.mutedUntil, health: health,
          detail: subscription.detail)
      }
      if let browsed, browsed.account == account.name {
        entries.append(SidebarEntry(.browse(browsed)))
      }
    }
    return isCurrent ? entries : entries.map { $0.place == .drafts ? $0 : SidebarEntry($0.place) }
  }

  private init(
    _ place: Place, unread: Int = 0, mutedUntil: Mute.End? = nil, health: Health? = nil,
    detail: String = ""
  ) {
    self.place = place
    self.unread = unread
    if let health {
      self.health = health
      tooltip = detail.isEmpty ? health.words : health.words + ": " + detail
    } else if let mutedUntil {
      self.health = .muted
      tooltip = mutedUntil.sentence
    }
  }
}

extension Mute.End {
  var sentence: String {
    guard case .at(let end) = self else { return localized("No banners come until you unmute it.") }
    return localized("No banners come until {time}.", ["time": end.dateAndTime])
  }
}
