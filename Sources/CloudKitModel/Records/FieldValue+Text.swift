extension FieldValue {
  package var reference: Reference? {
    if case .reference(let target) = self { target } else { nil }
  }
  /// For programs: dates are ISO 8601, and an asset is the path of its download.
  package var plainText: String {
    switch self {
    case .string(let text): text
    case .int64(let number): String(number)
    case .double(let number): Int64(exactly: number).map { String($0) } ?? String(number)
    case .timestamp(let time): time.exactISO8601
    case .bytes(let bytes): bytes.base64
    case .reference(let target): target.recordName
    case .location(let place): "\(place.latitude),\(place.longitude)"
    case .asset(let asset): asset.json["path"].string ?? ""
    case .list(_, let values): values.map(\.plainText).joined(separator: ",")
    case .unrecognized(_, let value): value.scalarText ?? value.present?.serialized ?? ""
    }
  }
}
