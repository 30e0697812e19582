import CloudKitModel

/// Why nothing may be arriving, or why the list is empty, and what the user can do about it.
package struct Notice: Sendable, Equatable {
  package enum Remedy: Sendable, Equatable {
    case startAgent, unlock
    /// With no account named, the form starts at that of the list.
    case subscribe(account: String?)
    /// With no subscription named, it lifts every mute.
    case unmute(subscription: String?)
    case signIn(account: String)
    case reconnect(account: String)
    case edit(subscription: String)

    package var label: String {
      switch self {
      case .startAgent: "Start"
      case .unlock: "Unlock"
      case .subscribe: "Notify Me About…"
      case .unmute: "Unmute"
      case .signIn: "Sign In"
      case .reconnect: "Try Again"
      case .edit: "Edit"
      }
    }
  }

  package let icon: String
  package let title: String
  package var detail: String = ""
  package var remedy: Remedy?

  package static let connecting: Notice = Notice(
    icon: "content-loading-symbolic", title: "Connecting…")

  package static func noAgent(reason: String?) -> Notice {
    Notice(
      icon: "media-playback-pause-symbolic", title: "ckbell is not running",
      detail: reason ?? "Changes wait on the server until it runs.", remedy: .startAgent)
  }

  /// For an agent that runs but answers `Status` with an error.
  package static func noStatus(reason: String) -> Notice {
    Notice(icon: "dialog-warning-symbolic", title: "ckbell needs attention", detail: reason)
  }

  /// The faults in a status, those of whole accounts first.
  private static func problems(in status: JSON) -> [Notice] {
    let accounts = status["accounts"].elements
    let mistake = status["configurationError"].string.map {
      Notice(icon: "dialog-warning-symbolic", title: "The configuration has a mistake", detail: $0)
    }
    let blocked = accounts.filter { problem(of: $0) == nil }.flatMap(blockedSubscriptions(of:))
    return accounts.compactMap(problem(of:)) + [mistake].compactMap(\.self) + blocked
  }

  private static func blockedSubscriptions(of account: JSON) -> [Notice] {
    account["subscriptions"].elements.filter { $0["state"].string == "blocked" }.map {
      let name = $0["name"].string ?? ""
      return Notice(
        icon: "dialog-warning-symbolic", title: "\(name) needs attention",
        detail: $0["detail"].string ?? "", remedy: .edit(subscription: name))
    }
  }

  /// A status has no code for a missing topic or a locked keyring, so their details are matched.
  private static func problem(of account: JSON) -> Notice? {
    let (name, detail) = (account["name"].string ?? "", account["detail"].string ?? "")
    switch account["state"].string {
    case "signed-out":
      return Notice(
        icon: "avatar-default-symbolic", title: "Signed out of \(name)",
        detail: "Changes wait on the server until you sign in.", remedy: .signIn(account: name))
    case "offline":
      return Notice(
        icon: "network-offline-symbolic", title: "\(name) is out of reach",
        detail: "ckbell keeps trying: \(detail)", remedy: .reconnect(account: name))
    case "blocked" where detail.contains("no topic"):
      return Notice(
        icon: "preferences-system-notifications-symbolic", title: "\(name) has no topic yet",
        detail: "Choose the topic that you want to hear of.", remedy: .subscribe(account: name))
    case "blocked":
      return Notice(
        icon: "dialog-warning-symbolic", title: "\(name) needs attention", detail: detail,
        remedy: .reconnect(account: name))
    case "starting" where detail.contains("keyring"):
      return Notice(
        icon: "channel-secure-symbolic", title: "\(name) waits for the keyring",
        detail: "Changes wait on the server. It is \(detail).", remedy: .unlock)
    default: return nil
    }
  }

  /// The mute of everything, or else that of the subscription which `place` lists.
  private static func mute(of place: Place, in status: JSON) -> Notice? {
    func notice(_ title: String, _ end: MuteEnd, subscription: String?) -> Notice {
      Notice(
        icon: "notifications-disabled-symbolic", title: title,
        detail: "No banners come \(end.words).", remedy: .unmute(subscription: subscription))
    }
    if let end = MuteEnd(in: status) { return notice("Muted", end, subscription: nil) }
    let subscriptions = status["accounts"].elements.flatMap { $0["subscriptions"].elements }
    guard let name = place.subscription,
      let report = subscriptions.first(where: { $0["name"].string == name }),
      let end = MuteEnd(in: report)
    else { return nil }
    return notice("\(name) is muted", end, subscription: name)
  }

  /// The notice above a list that has rows, if there is one.
  package static func aboveRows(in place: Place, status: JSON) -> Notice? {
    problems(in: status).first ?? mute(of: place, in: status)
  }

  /// The notice that fills an empty list. A fault comes first, since it may be why the list is empty.
  package static func inPlaceOfRows(in place: Place, search: String, status: JSON) -> Notice {
    if let problem = problems(in: status).first { return problem }
    guard search.isEmpty else {
      return Notice(
        icon: "system-search-symbolic", title: "No Results", detail: "Try other words.")
    }
    let accounts = status["accounts"].elements
    if accounts.contains(where: { $0["state"].string == "starting" }) { return .connecting }
    if accounts.allSatisfy({ $0["subscriptions"].elements.isEmpty }) {
      return Notice(
        icon: "preferences-system-notifications-symbolic", title: "No Subscriptions",
        detail: "Choose the changes that you want to hear of.", remedy: .subscribe(account: nil))
    }
    let mute = mute(of: place, in: status)
    return Notice(
      icon: mute?.icon ?? "object-select-symbolic",
      title: place == .unread ? "Nothing Is Unread" : "Nothing Yet",
      detail: mute?.detail ?? "New changes appear here.", remedy: mute?.remedy)
  }
}
