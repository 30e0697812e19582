import CloudKitModel
import Rendering

/// A predicate as the filter control sees it: conditions that must all hold. Each keeps the spelling that it was
/// typed in, so changing one never drops or rewrites another.
package struct Filter: Sendable, Equatable {
  package enum Comparison: String, Sendable, CaseIterable {
    case equals = "=="
    case differs = "!="
    case contains = "CONTAINS"
    case begins = "BEGINSWITH"
    case below = "<"
    case atMost = "<="
    case above = ">"
    case atLeast = ">="

    package var label: String {
      switch self {
      case .equals: localized("is")
      case .differs: localized("is not")
      case .contains: localized("contains")
      case .begins: localized("begins with")
      case .below: "<"
      case .atMost: "≤"
      case .above: ">"
      case .atLeast: "≥"
      }
    }

    package static func all(for field: SchemaField) -> [Comparison] {
      if field.isList || field.isFlag { return [.equals] }
      return field.isNumber || field.isDate
        ? [.equals, .differs, .below, .atMost, .above, .atLeast]
        : [.equals, .differs, .contains, .begins]
    }
  }

  package private(set) var conditions: [String]

  /// A predicate that has alternatives is one condition.
  package init(_ predicate: String) {
    let parts =
      Self.hasAlternatives(predicate)
      ? [predicate.trimmed] : Self.split(predicate, at: ["AND", "&&"])
    conditions = parts.filter { !$0.isEmpty }
  }

  package var text: String {
    guard conditions.count > 1 else { return conditions.first ?? "" }
    return conditions.map { Self.hasAlternatives($0) ? "(\($0))" : $0 }.joined(
      separator: " AND ")
  }

  package func adding(_ predicate: String) -> Filter {
    var result = self
    result.conditions = (conditions + Filter(predicate).conditions).distinct
    return result
  }

  package func adding(_ field: SchemaField, _ comparison: Comparison, _ value: String) -> Filter {
    guard comparison != .equals || field.isDate else {
      return ticking(ticked(in: field).union([value]), in: field)
    }
    return adding("\(field.name) \(comparison.rawValue) \(Self.literal(value, for: field))")
  }

  package func removing(_ condition: String) -> Filter {
    var result = self
    result.conditions.removeAll { $0 == condition }
    return result
  }

  /// The values that the field is allowed, if a condition is a plain list of them.
  package func ticked(in field: SchemaField) -> Set<String> {
    Set(conditions.lazy.compactMap { Self.checklist($0, of: field.name) }.first ?? [])
  }

  package func ticking(_ values: Set<String>, in field: SchemaField) -> Filter {
    let literals = values.sorted().map { Self.literal($0, for: field) }
    let condition =
      literals.count == 1 && !field.isList
      ? "\(field.name) == \(literals[0])"
      : "\(field.isList ? "ANY " : "")\(field.name) IN {\(literals.joined(separator: ", "))}"
    var result = self
    let index = conditions.firstIndex { Self.checklist($0, of: field.name) != nil }
    result.conditions.replaceSubrange(
      index.map { $0..<($0 + 1) } ?? conditions.count..<conditions.count,
      with: values.isEmpty ? [] : [condition])
    return result
  }

  /// A condition in words, such as "App Version is 2.9".
  package static func label(of condition: String) -> String {
    guard let (name, filter) = comparison(in: condition) else { return condition }
    let words: [QueryFilter.Comparator: Comparison] = [
      .equals: .equals, .isIn: .equals, .listContainsAny: .equals, .notEquals: .differs,
      .notIn: .differs,
      .listContains: .contains, .beginsWith: .begins, .lessThan: .below, .lessThanOrEquals: .atMost,
      .greaterThan: .above, .greaterThanOrEquals: .atLeast,
    ]
    guard let comparison = words[filter.comparator] else { return condition }
    let members = filter.value.members
    if comparison == .equals,
      let answers = members.compactMap({ $0.answer(asFlag: name) }).nonEmpty,
      answers.count == members.count
    {
      return "\(name.flagLabel): \(answers.joined(separator: ", "))"
    }
    return
      "\(name.fieldLabel) \(comparison.label) \(members.map(\.readableText).joined(separator: ", "))"
  }

  private static func comparison(in condition: String) -> (field: String, filter: QueryFilter)? {
    // While the user types, a predicate that does not parse is normal. Its form reports it.
    guard let parts = (try? Condition(parsing: condition))?.conjuncts, parts.count == 1,
      case .filter(let filter) = parts[0], case .field(let name) = filter.key
    else { return nil }
    return (CoreData.plain(name), filter)
  }

  private static func checklist(_ condition: String, of field: String) -> [String]? {
    guard let (name, filter) = comparison(in: condition), name == field,
      [.equals, .isIn, .listContainsAny].contains(filter.comparator),
      filter.value.members.allSatisfy({ [.string, .int64, .double].contains($0.type) })
    else { return nil }
    return filter.value.members.map(\.plainText)
  }

  private static func literal(_ value: String, for field: SchemaField) -> String {
    if field.isNumber, value.wholeMatch(of: /-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?/) != nil {
      return value
    }
    let escapes: [Unicode.Scalar: String] = [
      "\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t",
    ]
    let quoted = "'" + value.replacingScalars { escapes[$0] } + "'"
    return field.isDate ? "DATE(\(quoted))" : quoted
  }

  private static func hasAlternatives(_ text: String) -> Bool {
    split(text, at: ["OR", "||"]).count > 1
  }

  /// Cuts at each of the words that stands outside quotes and brackets.
  private static func split(_ text: String, at words: Set<String>) -> [String] {
    let pieces = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[(){}]|&&|\|\||\w+/.dotMatchesNewlines()
      .matchingSemantics(.unicodeScalar)
    var parts: [String] = []
    var start = text.startIndex
    var depth = 0
    for piece in text.matches(of: pieces) {
      switch piece.output {
      case "(", "{": depth += 1
      case ")", "}": depth -= 1
      case let word where depth == 0 && words.contains(word.uppercased()):
        parts.append(String(text[start..<piece.range.lowerBound]).trimmed)
        start = piece.range.upperBound
      default: break
      }
    }
    return parts + [String(text[start...]).trimmed]
  }
}
