import AgentAPI
import CloudKitModel
import Platform
import Rendering
import Vocabulary

/// Why nothing may be arriving, or why the list is empty, and what the user can do about it.
package struct Notice: Sendable, Equatable {
  package enum Remedy: Sendable, Equatable {
    case startAgent, unlock, showRecords
    /// With no account named, the form starts at that of the list.
    case subscribe(account: String?)
    /// With no subscription named, it lifts every mute.
    case unmute(subscription: String?)
    case signIn(account: String)
    case reconnect(account: String)
    case edit(subscription: String)

    package var label: String {
      switch self {
      case .startAgent: localized("Start")
      case .unlock: localized("Unlock")
      case .showRecords: localized("Show Records")
      case .subscribe: localized("Notify Me About…")
      case .unmute: localized("Unmute")
      case .signIn: localized("Sign In")
      case .reconnect: localized("Try Again")
      case .edit: localized("Edit")
      }
    }
  }

  package var icon: String = "dialog-warning-symbolic"
  package let title: String
  package var detail: String = ""
  package var remedy: Remedy?

  static var connecting: Notice {
    Notice(icon: "content-loading-symbolic", title: localized("Connecting…"))
  }

  static func noAgent(reason: String?) -> Notice {
    Notice(
      icon: "media-playback-pause-symbolic", title: localized("ckbell is not running"),
      detail: reason ?? localized("Changes wait on the server until it runs."), remedy: .startAgent)
  }

  static func attention(for name: String, _ detail: String, remedy: Remedy? = nil) -> Notice {
    Notice(
      title: AccountTrouble.blocked.title(for: name), detail: detail, remedy: remedy)
  }

  /// The faults in a status, those of whole accounts first.
  private static func problems(in status: AgentStatus) -> [Notice] {
    let mistake = status.configurationError.map {
      Notice(title: localized("The configuration has a mistake"), detail: $0)
    }
    let blocked = status.accounts.filter { problem(of: $0) == nil }.flatMap(\.subscriptions).filter
    { $0.state == .blocked }
    return status.accounts.compactMap(problem(of:)) + [mistake].compactMap(\.self)
      + blocked.map { attention(for: $0.name, $0.detail, remedy: .edit(subscription: $0.name)) }
  }

  private static func problem(of account: AgentStatus.Account) -> Notice? {
    let name = account.name
    return switch (account.state, account.cause) {
    case (.signedOut, _):
      Notice(
        icon: "avatar-default-symbolic", title: AccountTrouble.signedOut.title(for: name),
        detail: localized("Changes wait on the server until you sign in."),
        remedy: .signIn(account: name))
    case (.offline, _):
      Notice(
        icon: "network-offline-symbolic",
        title: AccountTrouble.outOfReach.title(for: name),
        detail: localized("ckbell keeps trying: {reason}", ["reason": account.detail]),
        remedy: .reconnect(account: name))
    case (_, .noTopic):
      Notice(
        icon: "preferences-system-notifications-symbolic",
        title: localized("{name} has no topic yet", ["name": name]),
        detail: localized("Choose the topic that you want to hear of."),
        remedy: .subscribe(account: name))
    case (.blocked, _): attention(for: name, account.detail, remedy: .reconnect(account: name))
    case (_, .keyring):
      Notice(
        icon: "channel-secure-symbolic",
        title: AccountTrouble.waitsForKeyring.title(for: name),
        detail: localized("Changes wait on the server until it is unlocked."), remedy: .unlock)
    default: nil
    }
  }

  /// The mute of everything, or else that of the subscription which `place` lists.
  private static func mute(of place: Place, in status: AgentStatus) -> Notice? {
    let icon = "notifications-disabled-symbolic"
    if let end = status.mutedUntil {
      return Notice(
        icon: icon, title: localized("Muted"), detail: end.sentence,
        remedy: .unmute(subscription: nil))
    }
    guard let name = place.subscription,
      let end = status.subscriptions.first(where: { $0.name == name })?.mutedUntil
    else { return nil }
    return Notice(
      icon: icon, title: localized("{name} is muted", ["name": name]), detail: end.sentence,
      remedy: .unmute(subscription: name))
  }

  /// What a list of records lacks.
  private static func shortfall(of records: RecordsPage, problem: Notice?) -> Notice? {
    if records.extent == .loading, let reason = records.problem {
      return Notice(
        title: localized("Only some of the records"), detail: reason, remedy: problem?.remedy)
    }
    if let time = records.staleSince {
      return Notice(
        title: localized("As of {time}", ["time": time.dateAndTime]), detail: problem?.title ?? "",
        remedy: problem?.remedy)
    }
    if records.untested > 0 {
      return Notice(
        title: localized("Only some of the records"),
        detail: localized("Long messages whose text is only a file cannot be searched."))
    }
    if records.extent == .seenSoFar {
      return Notice(
        title: localized("Only the records seen so far"),
        detail: localized(
          "To list them all, add a queryable index on recordName in Apple’s console."))
    }
    guard records.extent == .newest || records.total ?? 0 > ListExtent.limit else { return nil }
    return Notice(
      title: localized("Only some of the records"), detail: localized("More than 100,000 match."))
  }

  /// The notice above a list that has rows, if there is one.
  package static func aboveRows(in place: Place, records: RecordsPage? = nil, status: AgentStatus)
    -> Notice?
  {
    let problem = problems(in: status).first
    return records.flatMap { shortfall(of: $0, problem: problem) } ?? problem
      ?? mute(of: place, in: status)
  }

  /// The notice that fills an empty list. A fault comes first, since it may be why the list is empty.
  package static func inPlaceOfRows(
    in place: Place, records: RecordsPage? = nil, search: String, status: AgentStatus
  ) -> Notice {
    if place == .drafts {
      return Notice(icon: "document-edit-symbolic", title: localized("No Drafts"))
    }
    if let problem = problems(in: status).first { return problem }
    guard search.isEmpty else {
      return Notice(
        icon: "system-search-symbolic", title: localized("No Results"),
        detail: localized("Try other words."))
    }
    if status.accounts.contains(where: { $0.state == .starting }) || records?.extent == .loading {
      return .connecting
    }
    if let records {
      return shortfall(of: records, problem: nil)
        ?? Notice(
          icon: "object-select-symbolic", title: localized("No Record Matches"),
          detail: records.total == 0 ? place.source?.database?.hintOfOthers ?? "" : "")
    }
    if status.subscriptions.isEmpty {
      return Notice(
        icon: "preferences-system-notifications-symbolic", title: localized("No Subscriptions"),
        detail: localized("Choose the changes that you want to hear of."),
        remedy: .subscribe(account: nil))
    }
    let mute = mute(of: place, in: status)
    return Notice(
      icon: mute?.icon ?? "object-select-symbolic",
      title: place == .unread ? localized("Nothing Is Unread") : localized("Nothing Yet"),
      detail: mute?.detail ?? localized("New changes appear here."),
      remedy: mute?.remedy ?? (status.hasRecords(place) ? .showRecords : nil))
  }
}

extension DatabaseScope {
  /// An app's records are often in another database than the user expects.
  fileprivate var hintOfOthers: String {
    switch self {
    case .private: localized("This is the private database. Browse… shows the others.")
    case .public: localized("This is the public database. Browse… shows the others.")
    case .shared: localized("This is the shared database. Browse… shows the others.")
    }
  }
}

extension AgentStatus {
  /// Only a CloudKit account has an environment, and records.
  func hasRecords(_ place: Place) -> Bool {
    place.source != nil
      || accounts.contains {
        $0.environment != nil && $0.subscriptions.contains { $0.name == place.subscription }
      }
  }
}
