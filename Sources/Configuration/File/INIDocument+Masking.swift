import CloudKitModel
import Diagnostics
import Platform

extension INIDocument {
  /// The sections and their keys, for a report. `mask` learns whatever is left out, since a complaint
  /// about the file may repeat it.
  package func masked(by mask: inout Mask) -> [String] {
    // In a file with a mistake, any value may be under the wrong key.
    let isValid = (try? Settings(self)) != nil
    return sections.flatMap { section in
      [section.title]
        + section.entries.map { entry in
          let value = entry.value.unquoted
          let shown =
            isValid ? Self.masked(value, of: entry.key, by: mask) : mask.standIn(for: value)
          if !isValid, value.count >= 8 { mask.add(secrets: [value]) }
          return "\(entry.key) = \(shown)"
        }
    }
  }

  private static func masked(_ value: String, of key: String, by mask: Mask) -> String {
    switch key {
    case "server": return WebAddress(value)?.origin ?? mask.standIn(for: value)
    case "proxy": return ProxyChoice.url(value).summary ?? ""
    case "predicate":
      let parsed =
        (try? RecordPredicate(parsing: value))
        ?? (try? RecordPredicate(parsing: value, for: .topic))
      return mask.apply(to: parsed?.filters?.json ?? value.json, hiding: .contents).serialized
    case "title", "body", "handler", "handler-url", "on-change", "run", "url", "set":
      return (try? Template(value))?.outline { $0.trimmed.isEmpty ? $0 : "…" }
        ?? mask.standIn(for: value)
    default: return mask.apply(to: [key: value], hiding: .contents)[key].string ?? ""
    }
  }
}
