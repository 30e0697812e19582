import CloudKitModel
import Platform
import Vocabulary

/// A question about the records of a subscription, or of a source.
package struct RecordsQuery: Sendable, Hashable, JSONRepresentable {
  /// Empty with a ``source``.
  package let subscription: String
  package var source: ListSource?
  package var predicate: String?
  /// A field, with `-` before it for the reverse.
  package var sort: String?
  package var search: String?
  package var after: String?
  /// Each row comes with its record, which then counts as shown to the user.
  package var includesFields: Bool = false
  /// Each row comes with only these fields.
  package var columns: [String] = []
  /// It is answered without catching up first.
  package var isCached: Bool = false
  /// It asks only how far the list has been loaded.
  package var isProbe: Bool = false

  package init(subscription: String) { self.subscription = subscription }

  package init(source: ListSource) {
    subscription = ""
    self.source = source
  }

  init(subscription: String, _ members: Variant) throws {
    let options = Options(members)
    self.subscription = subscription
    predicate = try options.text("where")
    sort = try options.text("sort")
    search = try options.text("search")
    after = try options.text("after")
    includesFields = try options.flag("fields")
    columns = try options.texts("columns")
    isCached = try options.flag("cached")
    isProbe = try options.flag("probe")
    guard let written = members["source"] else { return }
    source = ListSource(json: written.json)
    if source == nil {
      throw AgentError.invalid("source has recordType, and may have account, database and zone")
    }
  }

  package var json: JSON {
    [
      "source": source, "where": predicate, "sort": sort, "search": search, "after": after,
      "fields": includesFields,
      "columns": columns.nonEmpty, "cached": isCached, "probe": isProbe,
    ]
  }
}

/// Some of the records that match a subscription now, newest change first.
package struct RecordsPage: Sendable, Equatable, JSONRepresentable {

  package var rows: [RecordRow] = []
  /// `nil` after the last page.
  package var cursor: String?
  /// Of the whole list, whatever is searched for. Only the first page has it.
  package var total: Int?
  /// How many of those pass the predicate.
  package var matching: Int?
  package var extent: ListExtent = .loading
  /// When the list was last compared with the server, if that cannot be done just now.
  package var staleSince: Timestamp?
  package var isOffline: Bool = false
  /// Why, and when it is tried again.
  package var problem: String?
  /// The account is starting, or is reading what it missed.
  package var isCatchingUp: Bool = false
  /// How many ntfy messages are left out because their text is a file that has not been read.
  package var untested: Int = 0

  package init() {}

  init(json: JSON) {
    rows = json["rows"].elements.map(RecordRow.init(json:))
    cursor = json["cursor"].string
    total = json["total"].present?.count
    matching = json["matching"].present?.count
    extent = ListExtent(named: json["extent"]) ?? .complete
    isOffline = json["offline"].isTrue
    staleSince = json["asOf"].time
    problem = json["problem"].string
    isCatchingUp = json["catchingUp"].isTrue
    untested = json["untested"].present?.count ?? 0
  }

  package var json: JSON {
    [
      "rows": rows, "cursor": cursor, "total": total, "matching": matching, "extent": extent,
      "offline": isOffline,
      "asOf": staleSince?.iso8601, "catchingUp": isCatchingUp, "problem": problem,
      "untested": untested > 0 ? untested : nil,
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

  package init(id: String, title: String) {
    self.id = id
    self.title = title
    recordKey = id
  }

  package init(json: JSON) {
    self.init(id: json["id"].string ?? "", title: json["title"].string ?? "")
    recordKey = json["recordKey"].string ?? id
    recordName = json["recordName"].string ?? ""
    recordType = json["recordType"].string
    body = json["body"].string ?? ""
    changedAt = json["changedAt"].time
    changeTag = json["changeTag"].string
    isUnread = json["unread"].isTrue
    record = json["record"].record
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
    self.id = id
    self.following = following
    self.field = field
    self.index = index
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

extension RecordRow {
  /// For each name, that field or that part of the record's metadata. A field wins over metadata of its name.
  package func values(of columns: [String]) -> [FieldValue?] {
    let shown = Dictionary(record?.displayFields ?? []) { first, _ in first }
    return columns.map { name in
      shown[CoreData.plain(name)] ?? record.flatMap(QueryKey(named: name).value(in:))
    }
  }
}
