/// The first word of a section's heading.
package enum SectionKind: String, Sendable, CaseIterable {
  case agent, account, subscription, action

  /// As the manual writes it.
  package var heading: String { self == .agent ? "[agent]" : "[\(rawValue) NAME]" }

  package var keys: [ConfigurationKey] {
    ConfigurationKey.all.filter { $0.sections.contains(self) }
  }

  /// The names of the keys whose values are paths.
  package var pathKeys: [String] { keys.filter { $0.kind == .path }.map(\.name) }

  package func key(named name: String) -> ConfigurationKey? {
    ConfigurationKey.all.first { $0.name == name && $0.sections.contains(self) }
  }
}
