import CloudKitModel

/// Where the next page of a query starts.
struct QueryMarker {
  let modified: Timestamp
  /// In order of modification, the last record's sequence. In any other, the number of records sent.
  let position: Int64

  var text: String { "\(modified.milliseconds) \(position)".utf8.base64 }
}

extension QueryMarker {
  init(after record: StoredRecord) {
    self.init(modified: record.modified, position: record.sequence)
  }

  init(text: String) throws {
    let parts = String(decoding: [UInt8](base64: text) ?? [], as: UTF8.self).split(separator: " ")
    guard parts.count == 2, let time = Int64(parts[0]), let position = Int64(parts[1]),
      position >= 0
    else {
      throw CloudKitError(.badRequest, "invalid continuation marker")
    }
    self.init(modified: Timestamp(milliseconds: time), position: position)
  }
}
