import CloudKitModel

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

  package let unread: Int64
  package let isMuted: Bool
  package let problems: [String]

  package init(status: JSON) {
    unread = status["unread"].integer ?? 0
    isMuted = status["mutedUntil"].present != nil
    func problem(_ subject: JSON) -> String? {
      let words = [
        "offline": "is out of reach", "signed-out": "is signed out", "blocked": "needs attention",
      ]
      let name = subject["name"].string ?? ""
      if subject["state"].string == "starting",
        subject["detail"].string?.contains("keyring") == true
      {
        return "\(name) waits for the keyring"
      }
      return subject["state"].string.flatMap { words[$0] }.map { "\(name) \($0)" }
    }
    problems = status["accounts"].elements.flatMap { account in
      problem(account).map { [$0] } ?? account["subscriptions"].elements.compactMap(problem)
    }
  }

  /// As `org.kde.StatusNotifierItem` spells it. A passive icon is folded away.
  package var status: String { unread == 0 && problems.isEmpty ? "Passive" : "Active" }

  package var summary: String {
    let count = unread > 0 ? ["\(unread) unread"] : problems.isEmpty ? ["Nothing is unread"] : []
    return (count + problems + (isMuted ? ["muted"] : [])).joined(separator: ", ")
  }

  package var menu: [Entry] {
    func entry(_ command: Command, _ label: String, isEnabled: Bool = true) -> Entry {
      Entry(id: command.rawValue, label: label, isEnabled: isEnabled)
    }
    let faults = problems.prefix(5).enumerated().map {
      Entry(id: 100 + Int32($0), label: $1, isEnabled: false)
    }
    return faults + [
      entry(.open, unread > 0 ? "Open Inbox (\(unread) unread)" : "Open Inbox"),
      entry(.markAllRead, "Mark All as Read", isEnabled: unread > 0),
      isMuted ? entry(.unmute, "Unmute") : entry(.mute, "Mute for an Hour"),
      entry(.quit, "Quit"),
    ]
  }
}
