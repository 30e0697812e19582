import CloudKitModel
import Platform
import Vocabulary

extension Record {
  /// Where an ntfy message's text is, if the server has made a file of it and that has not been read.
  package var unreadText: WebAddress? {
    guard let file = textFile,
      fields["message"]?.string == "You received a file: \(file.json["name"].string ?? "")"
    else { return nil }
    return file.downloadURL.flatMap { WebAddress($0) }
  }

  /// Whether its attachment is only its text, which has been put back.
  package var hasTextOfItsFile: Bool {
    guard let size = textFile?.size, unreadText == nil else { return false }
    return fields["message"]?.string?.utf8.count == Int(size)
  }

  /// The server names the file, and gives it a type, by what the text looks like.
  private var textFile: Asset? {
    guard type == messageRecordType, let file = fields["attachment"]?.assets.first else {
      return nil
    }
    let kind = file.json["type"].string?.prefix { $0 != ";" } ?? ""
    let isText =
      kind.hasPrefix("text/")
      || ["json", "xml", "javascript", "subrip"].contains { kind.hasSuffix($0) }
    return isText && file.json["name"].string?.hasPrefix("attachment.") == true ? file : nil
  }
}

extension Condition {
  /// Whether a message's text can decide it. A filter with no key searches every field.
  package var testsMessageText: Bool {
    filters.contains { $0.key == nil || $0.key == .field("message") }
  }

  /// No test holds for a text that has not been read, a negated one as little as another.
  package func isKnownToMatch(_ record: Record) -> Bool {
    (record.unreadText == nil ? self : failingTestsOfText).matches(record, folding: foldedForSearch)
  }

  private var failingTestsOfText: Condition {
    switch self {
    case .filter(let filter): filter.key == .field("message") ? .never : self
    case .all(let parts): .all(parts.map(\.failingTestsOfText))
    case .any(let parts): .any(parts.map(\.failingTestsOfText))
    }
  }
}
