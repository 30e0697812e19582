import CloudKitModel
import Platform

/// `text` in the user's language, for the desktop. It must be one literal, so that `make pot` finds it.
///
/// - Parameter values: What each `{name}` in the text stands for.
package func localized(_ text: StaticString, _ values: [String: String] = [:]) -> String {
  filling(
    Translations.text(for: text) ?? text.description, orElse: text.description,
    with: values)
}

/// The form for `count`, which `{count}` stands for.
package func localized(
  _ one: StaticString, plural many: StaticString, count: Int, _ values: [String: String] = [:]
) -> String {
  let english = (count == 1 ? one : many).description
  let translation = Translations.text(for: one, plural: many, count: count)
  return filling(
    translation ?? english, orElse: english, with: values.merging(["count": String(count)]) { $1 })
}

/// The code of the language that ``localized(_:_:)`` gives.
package var localizedLanguage: String {
  let header = Translations.text(for: "") ?? ""
  let code = header.split(separator: "\n").compactMap { String($0).after(prefix: "Language: ") }
    .first
  return code?.replacing("_", with: "-") ?? "en"
}

/// What is filled in is never read again. A translation with an unknown placeholder gives way to English.
private func filling(_ translation: String, orElse english: String, with values: [String: String])
  -> String
{
  guard !values.isEmpty else { return translation }
  func parts(of text: String) -> [Substring] {
    text.split(omittingEmptySubsequences: false) { $0 == "{" || $0 == "}" }
  }
  // Every second part is a name.
  let translated = parts(of: translation)
  let isSound =
    !translated.count.isMultiple(of: 2)
    && translated.indices.allSatisfy {
      $0.isMultiple(of: 2) || values[String(translated[$0])] != nil
    }
  return (isSound ? translated : parts(of: english)).enumerated().map { index, part in
    index.isMultiple(of: 2) ? String(part) : values[String(part)] ?? ""
  }.joined()
}
