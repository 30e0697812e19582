import CloudKitModel
import Configuration
import Diagnostics
import Platform

extension INIDocument {
  /// The sections and their keys, for a report. `mask` learns whatever is left out, since a complaint
  /// about the file may repeat it.
  func masked(by mask: inout Mask) -> [String] {
    // In a file with a mistake, any value may be under the wrong key.
    let isValid = (try? Settings(self)) != nil
    // A topic may also be its section's name.
    let subscriptions = sections(of: .subscription)
    mask.add(
      secrets: subscriptions.compactMap { $0.values["topic"]?.unquoted }
        + (isValid ? [] : subscriptions.map(\.name)))
    return sections.flatMap { section in
      [mask.apply(toProse: section.title, hiding: .secrets)]
        + section.entries.map { entry in
          let value = entry.value.unquoted
          let key = isValid ? SectionKind(rawValue: section.kind)?.key(named: entry.key) : nil
          let shown =
            key.map { Self.masked(value, of: $0, by: mask) } ?? mask.substitute(for: value)
          if !isValid, value.count >= 8 { mask.add(secrets: [value]) }
          return "\(entry.key) = \(shown)"
        }
    }
  }

  private static func masked(_ value: String, of key: ConfigurationKey, by mask: Mask) -> String {
    switch (key.kind, key.sensitivity) {
    case (.address, _): return WebAddress(value)?.origin ?? mask.substitute(for: value)
    case (.proxy, _): return ProxyChoice.url(value).summary ?? ""
    case (.predicate, _):
      let parsed = try? Condition(parsing: value)
      return mask.apply(to: parsed?.filters.json ?? value.json, hiding: .contents).serialized
    case (.template, _):
      return (try? Template(value))?.outline { $0.trimmed.isEmpty ? $0 : "…" }
        ?? mask.substitute(for: value)
    case (_, .harmless): return mask.apply(toProse: value, hiding: .contents)
    case (_, .content), (_, .secret): return mask.substitute(for: value)
    }
  }
}
