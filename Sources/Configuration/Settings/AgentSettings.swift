import CloudKitModel
import Platform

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

  static let keys =
    Behaviour.keys + [
      "burst", "backend", "secrets", "handler", "handler-url", "keep", "on-change-timeout",
      "quiet-hours", "viewer", "tray",
    ]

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

/// What a click does in place of opening the record's page.
package enum Handler: Sendable, Equatable {
  case command(CommandTemplate)
  case url(Template)

  package var templates: [Template] {
    switch self {
    case .command(let command): command.parameters
    case .url(let template): [template]
    }
  }

  init?(_ reader: SectionReader) throws(ConfigurationError) {
    if let command = try reader.command("handler") {
      try reader.refuse(
        ["handler-url"], because: "A click either runs handler or opens handler-url.")
      self = .command(command)
    } else if let template = try reader.value("handler-url", Self.urlTemplate) {
      self = .url(template)
    } else {
      return nil
    }
  }

  static func urlTemplate(_ text: String) throws -> Template {
    guard let (scheme, _) = text.halves(around: ":"), scheme.first?.isLetter == true,
      scheme.allSatisfy({ $0.isLetter || $0.isNumber || "+-.".contains($0) })
    else {
      throw ValueError(
        "The URL must start with a fixed scheme. Write one such as https://example.org/{@name}.")
    }
    return try Template(text)
  }
}

extension SectionReader {
  func command(_ key: String) throws(ConfigurationError) -> CommandTemplate? {
    try value(key, keepingQuotes: true) { text in
      // Quotes around everything hold either one path with spaces, or a whole command.
      let isPath = Files.exists(Files.absolute(text.unquoted, in: directory))
      return try CommandTemplate(isPath ? text : text.unquoted, in: directory)
    }
  }
}
