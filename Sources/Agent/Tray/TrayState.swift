import AgentAPI
import CloudKitModel
import Inbox
import Platform
import Rendering

/// What the tray icon and its menu say.
package struct TrayState: Sendable, Equatable {
  package enum Command: Int32, Sendable {
    case open = 1
    case markAllRead, mute, unmute, quit
  }

  package struct Entry: Sendable, Equatable {
    package let id: Int32
    package let label: String
    package var isEnabled: Bool = true
  }

  package let unread: Int
  package let isMuted: Bool
  package let problems: [String]

  package init(status: AgentStatus) {
    unread = status.unread
    isMuted = status.mutedUntil != nil
    problems = status.accounts.flatMap { account in
      if let trouble = AccountTrouble(account.state, cause: account.cause) {
        return [trouble.title(for: account.name)]
      }
      return account.subscriptions.compactMap { AccountTrouble($0.state)?.title(for: $0.name) }
    }
  }

  /// As `org.kde.StatusNotifierItem` spells it. A passive icon is folded away.
  package var status: String { unread == 0 && problems.isEmpty && !isMuted ? "Passive" : "Active" }

  package var summary: String {
    let count =
      unread > 0
      ? [localized("{count} unread", plural: "{count} unread", count: unread)]
      : problems.isEmpty ? [localized("Nothing is unread")] : []
    return (count + problems + (isMuted ? [localized("muted")] : [])).joined(separator: ", ")
  }

  package var menu: [Entry] {
    func entry(_ command: Command, _ label: String, isEnabled: Bool = true) -> Entry {
      Entry(id: command.rawValue, label: label, isEnabled: isEnabled)
    }
    let faults = problems.prefix(5).enumerated().map {
      Entry(id: 100 + Int32($0), label: $1, isEnabled: false)
    }
    return faults + [
      entry(
        .open,
        unread > 0
          ? localized(
            "Open Inbox ({count} unread)", plural: "Open Inbox ({count} unread)", count: unread)
          : localized("Open Inbox")),
      entry(.markAllRead, localized("Mark All as Read"), isEnabled: unread > 0),
      isMuted ? entry(.unmute, localized("Unmute")) : entry(.mute, localized("Mute for an Hour")),
      entry(.quit, localized("Quit")),
    ]
  }
}
