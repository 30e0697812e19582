import CloudKitModel

/// The `[agent]` section.
package struct AgentSettings: Sendable, Equatable {
  package enum Backend: String, Sendable, CaseIterable {
    case auto, libnotify
  }

  package enum SecretStorage: String, Sendable, CaseIterable {
    case auto, keyring, file
  }

  package enum Viewer: String, Sendable, CaseIterable {
    case auto, window, browser
  }

  package private(set) var behaviour: Behaviour = Behaviour()
  package private(set) var burst: Int = 5
  package private(set) var backend: Backend = .auto
  package private(set) var secrets: SecretStorage = .auto
  package private(set) var handler: Handler?
  package private(set) var keep: Duration = .seconds(30 * 86_400)
  package private(set) var onChangeTimeout: Duration = .seconds(60)
  package private(set) var quietHours: QuietHours = .none
  package private(set) var viewer: Viewer = .auto
  package private(set) var showsTray: Bool = true

  init() {}

  init(_ reader: SectionReader) throws(ConfigurationError) {
    behaviour = try Behaviour(reader)
    let count = try reader.value("burst") { text in
      guard let count = Int(text), count >= 0 else {
        throw ValueError(
          "'\(text)' is not a number of banners. Write one such as 5, or 0 to never fold.")
      }
      return count
    }
    burst = count ?? burst
    backend = try reader.choice("backend") ?? backend
    secrets = try reader.choice("secrets") ?? secrets
    viewer = try reader.choice("viewer") ?? viewer
    showsTray = try reader.flag("tray") ?? showsTray
    handler = try Handler(reader)
    keep = try reader.duration("keep") ?? keep
    quietHours = try reader.value("quiet-hours", QuietHours.init(parsing:)) ?? quietHours
    onChangeTimeout = try reader.duration("on-change-timeout") ?? onChangeTimeout
  }
}
