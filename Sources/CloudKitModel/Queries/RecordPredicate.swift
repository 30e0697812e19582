/// A condition on records, written in the subset of NSPredicate that CloudKit accepts.
public enum RecordPredicate: Sendable, Hashable {
  /// Every filter must hold. With none, this is `TRUEPREDICATE`.
  case all([QueryFilter])
  /// `FALSEPREDICATE`, which has no form on the wire.
  case never

  public static let always: RecordPredicate = .all([])
  public static let sizeLimit: Int = 8 << 10
  public static let nestingLimit: Int = 64

  /// Parses `text`, with `REFERENCE('name')`, `DATE('ISO 8601')` and `LOCATION(lat, lon)` where
  /// an app would pass `%@`.
  public init(parsing text: String) throws(PredicateError) {
    self =
      try Condition(parsing: text, for: .cloudKit).necessaryFilters.map(RecordPredicate.all)
      ?? .never
  }

  /// `text` with what stands in each `DATE('…')` replaced. Text that is no predicate stays as it is.
  package static func replacingDates(in text: String, by replace: (String) throws -> String?)
    rethrows -> String
  {
    guard text.utf8.count <= sizeLimit, let tokens = try? PredicateToken.scan(text) else {
      return text
    }
    var characters = Array(text)
    for index in tokens.indices.dropFirst(2).reversed() {
      guard tokens[index - 2].spelling == "DATE", tokens[index - 1].spelling == "(",
        case .literal(.string(let date)) = tokens[index].kind, let new = try replace(date)
      else { continue }
      let start = tokens[index].position - 1
      characters.replaceSubrange(start..<start + tokens[index].source.count, with: "'\(new)'")
    }
    return String(characters)
  }

  /// The filters to send; `nil` when nothing can match.
  public var filters: [QueryFilter]? {
    if case .all(let filters) = self { filters } else { nil }
  }

  public func matches(_ record: Record, folding fold: TextFolding) -> Bool {
    filters?.allSatisfy { $0.matches(record, folding: fold) } ?? false
  }
}

/// Why a predicate was refused, and what to write instead.
public struct PredicateError: Error, Equatable, CustomStringConvertible {
  /// The position of the offending character, counted from 1.
  public let position: Int
  public let message: String
  /// It is about a distance that is longer than any on Earth.
  package var isImpossibleDistance: Bool = false

  init(at position: Int, _ message: String) {
    self.position = position
    self.message = message
  }

  public var description: String { "at position \(position): \(message)" }
}
