import CloudKitModel
import Platform

extension FieldValue {
  /// For people: dates are local, numbers have no rounding noise, and files are described.
  package var readableText: String {
    switch self {
    case .string(let text): text.withoutTerminalCodes
    case .double(let number): number.readableText.replacing(".", with: decimalSeparator)
    case .timestamp(let time): time.readableText
    case .bytes(let bytes): JSON(encodedIn: bytes)?.readableText ?? byteCount(bytes.count)
    case .asset(let asset):
      asset.json["name"].string ?? "File" + (asset.size.map { ", \(byteCount($0))" } ?? "")
    case .list(.double, let values) where decimalSeparator == ",":
      values.map(\.readableText).joined(separator: "; ")
    case .list(_, let values): values.compactMap(\.readableText.nonEmpty).joined(separator: ", ")
    case .location(let place): "\(place.latitude.readableText), \(place.longitude.readableText)"
    case .unrecognized(let type, let value)
    where type?.hasPrefix(FieldType.timestamp.rawValue) == true:
      // A date before the year 1, or with a fraction of a millisecond.
      (value.array ?? [value]).compactMap { time in
        guard let milliseconds = time.double.flatMap({ Int64(exactly: $0.rounded()) }) else {
          return time.scalarText
        }
        return Timestamp(milliseconds: milliseconds).readableText.nonEmpty
      }.joined(separator: ", ")
    case .unrecognized(_, let value): value.readableText
    case .int64, .reference: plainText
    }
  }

}

extension Asset {
  /// The address of a file on another host, which only the user's click may fetch.
  package var externalAddress: WebAddress? {
    downloadURL == nil ? json["url"].string.flatMap { WebAddress($0) } : nil
  }

  /// ntfy keeps an attachment for a few hours only.
  package func hasExpired(at time: Timestamp) -> Bool {
    expirySeconds.map { $0 <= time.milliseconds / 1000 } ?? false
  }

  /// Whether ntfy has said that it still has the attachment then.
  package func isKept(at time: Timestamp) -> Bool { expirySeconds != nil && !hasExpired(at: time) }

  private var expirySeconds: Int64? { json["expires"].integer.flatMap { $0 > 0 ? $0 : nil } }
}

extension Timestamp {
  /// Apps store `Date.distantPast` and `Date.distantFuture` to say that there is no date.
  private static let meaningful: Range<Int64> = -62_135_000_000_000..<64_092_000_000_000

  fileprivate var readableText: String { Self.meaningful.contains(milliseconds) ? dateAndTime : "" }
}

extension Double {
  /// The number that was meant: without the digits that arithmetic, or a `Float`'s widening, left behind.
  fileprivate var readableText: String {
    if let whole = Int64(exactly: self) { return String(whole) }
    guard (1e-9..<1e15).contains(magnitude) else { return description }
    let digits = description.prefix { $0 != "e" }.filter(\.isNumber).drop { $0 == "0" }.count
    var meant = self
    if digits > 10, let narrow = Float(exactly: self), narrow.magnitude < 1e6 {
      meant = Double(narrow.description) ?? self
    } else if digits > 15 {
      let twelveDigits = PrintfOptions(decimals: magnitude < 1e9 ? 11 : 14)
      meant = twelveDigits.format(self, as: "e").flatMap(Double.init) ?? self
    }
    if let whole = Int64(exactly: meant) { return String(whole) }
    guard let (mantissa, exponent) = meant.description.halves(around: "e"),
      let power = Int(exponent)
    else {
      return meant.description
    }
    let decimals = mantissa.count(where: \.isNumber) - 1 - power
    return PrintfOptions(decimals: decimals).format(meant, as: "f") ?? description
  }
}

extension JSON {
  /// Such as `rice, pear` or `amount: 2, unit: kg`.
  var readableText: String {
    switch self {
    case .null: ""
    case .bool(let flag): flag ? "yes" : "no"
    case .integer(let number): String(number)
    case .number(let number): number.readableText
    case .string(let text): text.withoutTerminalCodes
    case .array(let elements): elements.compactMap(\.nestedText).joined(separator: ", ")
    case .object(let members):
      members.sorted { $0.key < $1.key }.map { name, value in
        // Codable writes an enum's case as a name with an empty object.
        name.withoutTerminalCodes + (value.nestedText.map { ": " + $0 } ?? "")
      }.joined(separator: ", ")
    }
  }

  private var nestedText: String? {
    let hasSeveral = (array?.count ?? object?.count ?? 0) > 1
    return readableText.nonEmpty.map { hasSeveral ? "(\($0))" : $0 }
  }
}
