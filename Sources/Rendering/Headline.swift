import CloudKitModel

/// What a record is about, in one line.
package enum Headline {
  private static let headlineFields = [
    "title", "name", "subject", "summary", "text", "message", "body",
  ]

  /// The record's headline, or else its first fields.
  package static func line(about record: Record) -> String? {
    let fields = record.displayFields.filter {
      $0.value.assets.isEmpty && $0.value.type != .bytes
    }
    let headline = headlineFields.lazy.compactMap { wanted in
      fields.first { $0.name.lowercased() == wanted }?.value.string?.nonEmpty
    }
    return headline.first
      ?? fields.prefix(3).map { "\($0.name): \($0.value.readableText.shortened(to: 80))" }.nonEmpty?
      .joined(separator: ", ")
  }
}
