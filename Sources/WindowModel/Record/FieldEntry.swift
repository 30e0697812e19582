import CloudKitModel
import Configuration
import Platform
import Rendering

/// How a field's value is typed in the window.
package enum FieldEntry: Sendable, Hashable {
  case text, whole, fraction, date, flag
  /// One on each line.
  indirect case list(FieldEntry)
  /// A field that the record does not have yet, whose type the agent may know.
  case untyped

  /// Why what was typed is no value.
  package enum Refusal: Error, CustomStringConvertible {
    case notWhole, notNumber, notDate

    package var description: String {
      switch self {
      case .notWhole: localized("This field holds a whole number, such as 12.")
      case .notNumber: localized("This field holds a number, such as 12.5.")
      case .notDate: localized("This field holds a date, such as 2030-01-02 07:00.")
      }
    }
  }

  /// `nil` for a value that cannot be typed.
  package init?(field name: String, holding value: FieldValue) {
    if case .list(let element, _) = value {
      guard let entry = FieldEntry(type: element) else { return nil }
      self = .list(entry)
    } else if value.isFlag(named: name) {
      self = .flag
    } else {
      self.init(type: value.type)
    }
  }

  private init?(type: FieldType?) {
    let entries: [FieldType?: FieldEntry] = [
      .string: .text, .int64: .whole, .double: .fraction, .timestamp: .date,
    ]
    guard let entry = entries[type] else { return nil }
    self = entry
  }

  package var hasLines: Bool {
    switch self {
    case .text, .list, .untyped: true
    case .whole, .fraction, .date, .flag: false
    }
  }

  /// What the editor starts with. It loses nothing that the user could see.
  package static func text(of value: FieldValue) -> String {
    value.members.map { member in
      if case .timestamp(let time) = member { time.local("%F %H:%M") } else { member.plainText }
    }.joined(separator: "\n")
  }

  /// The edit, in the syntax of `record save`.
  package func input(_ text: String, for field: String, at now: Timestamp) throws(Refusal) -> String
  {
    self == .untyped
      ? "\(field)=\(text)" : "\(field):json=" + (try value(of: text, at: now)).json.serialized
  }

  private func value(of text: String, at now: Timestamp) throws(Refusal) -> FieldValue {
    switch self {
    case .text, .untyped: return .string(text)
    case .whole, .flag:
      guard let number = Int64(text.trimmed) else { throw .notWhole }
      return .int64(number)
    case .fraction:
      guard let number = Double(text.trimmed), number.isFinite else { throw .notNumber }
      return .double(number)
    case .date:
      guard let time = Timestamp(typed: text.trimmed, now: now, isPast: false) else {
        throw .notDate
      }
      return .timestamp(time)
    case .list(let element):
      var values: [FieldValue] = []
      for line in text.split(separator: "\n") where !line.trimmed.isEmpty {
        values.append(try element.value(of: String(line), at: now))
      }
      let types: [(FieldEntry, FieldType)] = [
        (.whole, .int64), (.fraction, .double), (.date, .timestamp),
      ]
      return .list(types.first { $0.0 == element }?.1 ?? .string, values)
    }
  }
}
