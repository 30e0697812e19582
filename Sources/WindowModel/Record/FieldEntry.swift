import CloudKitModel
import Configuration
import Platform
import Rendering

/// Which editor a field has in the window.
package enum FieldEntry: Sendable, Hashable {
  case text, line, date
  /// A number that is shown as a switch.
  case flag
  /// A member on each line.
  case list

  /// `nil` for a value that cannot be typed.
  package init?(field name: String, holding value: FieldValue) {
    switch value {
    case .bytes, .asset, .unrecognized, .list(.bytes, _), .list(.asset, _): return nil
    case .list: self = .list
    case .string: self = .text
    case .timestamp: self = .date
    default: self = value.isFlag(named: name) ? .flag : .line
    }
  }

  /// The day that the text of a date starts with.
  package static func day(in text: String) -> (year: Int, month: Int, day: Int)? {
    guard let match = text.trimmed.prefixMatch(of: /(\d{4})-(\d\d)-(\d\d)/),
      Timestamp(iso8601: String(match.0)) != nil,
      let year = Int(match.1), let month = Int(match.2), let day = Int(match.3)
    else { return nil }
    return (year, month, day)
  }

  /// The text of a date with another day, at the same time of day.
  package static func replacingDay(in text: String, with day: String) -> String {
    day + (text.trimmed.wholeMatch(of: /\d{4}-\d\d-\d\d(.*)/)?.1 ?? "")
  }

  package var hasLines: Bool { self == .text || self == .list }

  /// The argument that writes what was typed. The agent reads it for a field whose type only it knows.
  package static func argument(_ text: String, for field: String, holding value: FieldValue?) throws
    -> String
  {
    guard let value else { return "\(field)=\(text)" }
    let reader = ValueReader(field, known: nil, holding: value, syntax: .editor)
    return FieldInput.argument(setting: field, to: try reader.value(of: text))
  }
}

extension WriteRefusal {
  /// For the window.
  var sentence: String {
    switch cause {
    case .doesNotFit(_, .int64, _): localized("This field holds a whole number, such as 12.")
    case .doesNotFit(_, .double, _): localized("This field holds a number, such as 12.5.")
    case .doesNotFit(_, .timestamp, _):
      localized("This field holds a date, such as 2030-01-02 07:00.")
    case .doesNotFit(_, .location, _):
      localized("This field holds a latitude and a longitude, such as 53.96,-1.08.")
    default: description
    }
  }
}
