import CloudKitModel

/// A statement whose interpolated values are bound as parameters, never spliced into its text.
package struct SQL: ExpressibleByStringInterpolation, StringInterpolationProtocol, Sendable {
  private(set) var text = ""
  private(set) var values: [SQLValue] = []

  package init(stringLiteral text: String) { self.text = text }
  package init(stringInterpolation: SQL) { self = stringInterpolation }
  package init(literalCapacity: Int, interpolationCount: Int) {
    text.reserveCapacity(literalCapacity + interpolationCount)
    values.reserveCapacity(interpolationCount)
  }

  package mutating func appendLiteral(_ literal: String) { text += literal }

  package mutating func appendInterpolation(_ value: (some SQLBindable)?) {
    text += "?"
    values.append(value?.sqlValue ?? .null)
  }

  /// A list for `IN`.
  package mutating func appendInterpolation(each values: [some JSONRepresentable]) {
    appendInterpolation("(SELECT value FROM json_each(\(values.json)))" as SQL)
  }

  /// The name of a table or a column.
  package mutating func appendInterpolation(name: String) {
    text += "\"" + name.replacing("\"", with: "\"\"") + "\""
  }

  package mutating func appendInterpolation(list fragments: [SQL]) {
    for (index, fragment) in fragments.enumerated() {
      if index > 0 { text += ", " }
      appendInterpolation(fragment)
    }
  }

  package mutating func appendInterpolation(_ fragment: SQL) {
    text += fragment.text
    values += fragment.values
  }
}

package enum SQLValue: Sendable {
  case null
  case integer(Int64)
  case text(String)
  case blob([UInt8])
}

package protocol SQLBindable {
  var sqlValue: SQLValue { get }
}

extension SQLValue: SQLBindable {
  package var sqlValue: SQLValue { self }
}

extension String: SQLBindable {
  package var sqlValue: SQLValue { .text(self) }
}

extension Int64: SQLBindable {
  package var sqlValue: SQLValue { .integer(self) }
}

extension Int: SQLBindable {
  package var sqlValue: SQLValue { .integer(Int64(self)) }
}

extension Bool: SQLBindable {
  package var sqlValue: SQLValue { .integer(self ? 1 : 0) }
}

extension Timestamp: SQLBindable {
  package var sqlValue: SQLValue { .integer(milliseconds) }
}

extension JSON: SQLBindable {
  package var sqlValue: SQLValue { .text(serialized) }
}

extension [UInt8]: SQLBindable {
  package var sqlValue: SQLValue { .blob(self) }
}
