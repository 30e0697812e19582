import CloudKitModel
import Platform

/// Which of a subscription's records to list.
package struct RecordsQuery: Sendable, Equatable, JSONRepresentable {
  package let subscription: String
  package var search: String?
  package var after: String?
  /// Each row comes with its record, which then counts as shown to the user.
  package var includesFields: Bool = false

  package init(subscription: String) { self.subscription = subscription }

  init(subscription: String, _ members: Variant) throws {
    let options = Options(members)
    self.subscription = subscription
    (search, after, includesFields) = (
      try options.text("search"), try options.text("after"), try options.flag("fields")
    )
  }

  package var json: JSON { ["search": search, "after": after, "fields": includesFields] }
}

/// Some of the records that match a subscription now, newest change first.
package struct RecordsPage: Sendable, Equatable, JSONRepresentable {
  /// How much of the server's records the list has.
  package enum Extent: String, Sendable, JSONRepresentable {
    case loading, complete
    /// There are more than ``RecordsPage/limit``.
    case newest
    /// The server allows no listing.
    case seenSoFar = "seen-so-far"
  }

  package static let limit: Int = 20_000

  package var rows: [RecordRow] = []
  /// `nil` after the last page.
  package var cursor: String?
  /// Of the whole list, whatever is searched for. Only the first page has it.
  package var total: Int?
  package var extent: Extent = .loading
  /// When the list was last compared with the server, if that cannot be done just now.
  package var staleSince: Timestamp?
  package var isOffline: Bool = false
  /// The account is starting, or is reading what it missed.
  package var isCatchingUp: Bool = false

  package init() {}

  init(json: JSON) {
    (rows, cursor) = (json["rows"].elements.map(RecordRow.init(json:)), json["cursor"].string)
    (total, extent) = (json["total"].present?.count, Extent(named: json["extent"]) ?? .complete)
    (isOffline, staleSince) = (json["offline"].isTrue, json["asOf"].time)
    isCatchingUp = json["catchingUp"].isTrue
  }

  package var json: JSON {
    [
      "rows": rows, "cursor": cursor, "total": total, "extent": extent, "offline": isOffline,
      "asOf": staleSince?.iso8601, "catchingUp": isCatchingUp,
    ]
  }
}

/// One record in that list.
package struct RecordRow: Sendable, Equatable, JSONRepresentable {
  /// It stands in for an item's wherever a request takes one.
  package let id: String
  package var recordKey: String
  package var recordName: String = ""
  package var recordType: String?
  package var title: String
  package var body: String = ""
  package var changedAt: Timestamp?
  package var changeTag: String?
  package var isUnread: Bool = false
  package var record: Record?

  package init(id: String, title: String) { (self.id, self.title, recordKey) = (id, title, id) }

  init(json: JSON) {
    self.init(id: json["id"].string ?? "", title: json["title"].string ?? "")
    (recordKey, recordName) = (json["recordKey"].string ?? id, json["recordName"].string ?? "")
    (recordType, body, changedAt) = (
      json["recordType"].string, json["body"].string ?? "", json["changedAt"].time
    )
    (changeTag, isUnread, record) = (
      json["changeTag"].string, json["unread"].isTrue, json["record"].record
    )
  }

  package var json: JSON {
    [
      "id": id, "recordKey": recordKey, "recordName": recordName, "recordType": recordType,
      "title": title, "body": body,
      "changedAt": changedAt?.iso8601, "changeTag": changeTag, "unread": isUnread,
      "record": record?.json.serialized,
    ]
  }
}

/// One file of an item's record, or of a record that is reached from it.
package struct FileAddress: Sendable, Hashable {
  package let id: String
  package let following: [String]
  package let field: String
  /// Its place in the field's list.
  package let index: Int

  package init(id: String, following: [String], field: String, index: Int) {
    (self.id, self.following, self.field, self.index) = (id, following, field, index)
  }

  init(_ message: BusMessage) {
    self.init(
      id: message[0].string ?? "", following: message[1].elements.compactMap(\.string),
      field: message[2].string ?? "",
      index: Int(message[3].uint32 ?? 0))
  }

  var arguments: [Variant] {
    [.string(id), .strings(following), .string(field), .uint32(UInt32(clamping: index))]
  }
}
