import CloudKitModel
import Platform

extension FieldValue {
  /// For people: dates are local, and files are described.
  package var readableText: String {
    switch self {
    case .string(let text): text.withoutTerminalCodes
    case .timestamp(let time): time.local()
    case .bytes(let bytes): byteCount(bytes.count)
    case .asset(let asset):
      asset.json["name"].string ?? "File" + (asset.size.map { ", \(byteCount($0))" } ?? "")
    case .list(_, let values): values.map(\.readableText).joined(separator: ", ")
    case .location(let place): "\(place.latitude), \(place.longitude)"
    default: plainText
    }
  }

  /// For programs: dates are ISO 8601, and an asset is the path of its download.
  package var plainText: String {
    switch self {
    case .string(let text): text
    case .int64(let number): String(number)
    case .double(let number): Int64(exactly: number).map { String($0) } ?? String(number)
    case .timestamp(let time): time.iso8601
    case .bytes(let bytes): bytes.base64
    case .reference(let target): target.recordName
    case .location(let place): "\(place.latitude),\(place.longitude)"
    case .asset(let asset): asset.json["path"].string ?? ""
    case .list(_, let values): values.map(\.plainText).joined(separator: ",")
    case .unrecognized(_, let value): value.scalarText ?? value.present?.serialized ?? ""
    }
  }
}

extension Asset {
  /// ntfy keeps an attachment for a few hours only.
  package func hasExpired(at time: Timestamp) -> Bool {
    json["expires"].integer.map { $0 > 0 && $0 <= time.milliseconds / 1000 } ?? false
  }
}

extension String {
  /// Without the sequences that colour a terminal's text or move its cursor.
  var withoutTerminalCodes: String {
    guard utf8.contains(0x1B) else { return self }
    var (kept, rest) = (UnicodeScalarView(), unicodeScalars[...])
    while let scalar = rest.popFirst() {
      if scalar == "\u{1B}", rest.first == "[" {
        rest = rest.dropFirst().drop { (" "..."?").contains($0) }.dropFirst()
      } else {
        kept.append(scalar)
      }
    }
    return String(kept)
  }
}
