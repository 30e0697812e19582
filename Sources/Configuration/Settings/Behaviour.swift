import CloudKitModel

/// One of the ways in which an item is announced.
package enum Cue: String, Sendable, CaseIterable {
  case alert, sound, badge
}

package typealias Presentation = Set<Cue>

package enum ColdLaunchPolicy: String, Sendable, CaseIterable {
  case open, ignore
  case openAndExit = "open-and-exit"
}

package enum MissedPolicy: String, Sendable, CaseIterable {
  case summary, each, ignore
}

/// What to do in each app state, as far as one source says: the flags, a subscription or `[agent]`.
package struct Behaviour: Sendable, Equatable {

  package var inForeground: Presentation?
  package var inBackground: Presentation?
  package var onColdLaunch: ColdLaunchPolicy?
  package var onMissed: MissedPolicy?

  package init() {}

  package init(flags: [String: String]) throws(ConfigurationError) {
    for (key, text) in flags.sorted(by: <) {
      do { try set(key, to: text) } catch { throw ConfigurationError("--\(key): \(error)") }
    }
  }

  init(_ reader: SectionReader) throws(ConfigurationError) {
    for key in ConfigurationKey.appStates.map(\.name) {
      _ = try reader.value(key) { try set(key, to: $0) }
    }
  }

  private mutating func set(_ key: String, to text: String) throws(ValueError) {
    switch key {
    case "in-foreground": inForeground = try Self.presentation(text)
    case "in-background": inBackground = try Self.presentation(text)
    case "on-cold-launch": onColdLaunch = try ColdLaunchPolicy(keyword: text)
    default: onMissed = try MissedPolicy(keyword: text)
    }
  }

  private static func presentation(_ text: String) throws(ValueError) -> Presentation {
    if text.lowercased() == "none" { return [] }
    let cues = try text.listedWords().map { Cue(rawValue: $0.lowercased()) }
    guard !cues.isEmpty, !cues.contains(nil) else {
      throw ValueError("'\(text)' is not understood. Write none, or any of alert,sound,badge.")
    }
    return Set(cues.compactMap(\.self))
  }
}
