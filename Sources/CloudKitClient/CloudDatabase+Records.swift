import CloudKitModel
import Platform

/// One write to a record.
public struct RecordOperation: Sendable {
  /// The plain kinds need the record's current change tag; the forced ones do not.
  public enum Kind: String, Sendable, JSONRepresentable {
    case create, update, forceUpdate, replace, forceReplace, delete, forceDelete
  }

  public var kind: Kind
  public var record: Record

  public init(_ kind: Kind, _ record: Record) {
    self.kind = kind
    self.record = record
  }
}

/// One page of a query's results.
public struct QueryPage: Sendable {
  public let records: [Record]
  /// Pass this with the same query for the next page; `nil` on the last.
  public let continuation: String?
}

extension CloudDatabase {
  /// The records that exist among `names`. Unlike a query, a lookup never trails a write.
  public func lookup(_ names: [String], in zone: ZoneID = .default) async throws -> [String: Record]
  {
    try await answers(about: names, in: zone).compactMapValues { try $0.get() }
  }

  /// An answer for each name. It throws if a request fails as a whole.
  func answers(about names: [String], in zone: ZoneID) async throws -> [String: RecordAnswer] {
    var answers: [String: RecordAnswer] = [:]
    var remaining = names.distinct[...]
    while !remaining.isEmpty {
      let page = try await container.paged { size in
        try await onePage(of: Array(remaining.prefix(size)), in: zone)
      }
      remaining.removeFirst(page.count)
      answers.merge(page) { $1 }
    }
    return answers
  }

  private func onePage(of names: [String], in zone: ZoneID) async throws -> [String: RecordAnswer] {
    let reply: JSON
    do {
      reply = try await callForPage(
        "records/lookup", ["records": names.map { ["recordName": $0] }, "zoneID": zone])
    } catch let error as CloudKitError where error.code == .zoneNotFound {
      return Dictionary(uniqueKeysWithValues: names.map { ($0, .gone) })
    }
    let entries = try entries("records", of: reply)
    guard entries.count == names.count else { throw container.unexpectedReply }
    var answers: [String: RecordAnswer] = [:]
    for (asked, entry) in zip(names, entries) {
      answers[entry["recordName"].string ?? asked] = answer(in: entry)
    }
    // A record that the reply leaves out must not pass for a deleted one.
    guard Set(answers.keys) == Set(names) else { throw container.unexpectedReply }
    return answers
  }

  private func answer(in entry: JSON) -> RecordAnswer {
    if let error = CloudKitError(json: entry) {
      return error.meaning == .gone ? .gone : .unknown(error)
    }
    switch RecordChange(json: entry) {
    case .saved(let record): return .found(record)
    case .deleted: return .gone
    case nil: return .unknown(container.unexpectedReply)
    }
  }

  /// - Parameter zone: `nil` searches every zone.
  public func query(
    _ query: RecordQuery, in zone: ZoneID? = .default, limit: Int = 200, continuation: String? = nil
  ) async throws -> QueryPage {
    try await self.query(
      query, in: zone, limit: limit, continuation: continuation, desiredKeys: nil)
  }

  /// The names, change tags and times of the matching records, with none of their fields.
  package func list(
    _ query: RecordQuery, in zone: ZoneID = .default, limit: Int = 200, continuation: String? = nil
  )
    async throws -> QueryPage
  {
    try await self.query(
      query, in: zone, limit: limit, continuation: continuation, desiredKeys: [])
  }

  private func query(
    _ query: RecordQuery, in zone: ZoneID?, limit: Int, continuation: String?,
    desiredKeys: [String]?
  ) async throws -> QueryPage {
    let reply = try await container.paged { size in
      try await callForPage(
        "records/query",
        [
          "query": query, "zoneID": zone, "zoneWide": zone == nil ? true : nil,
          "resultsLimit": min(size, limit), "continuationMarker": continuation,
          "desiredKeys": desiredKeys,
        ])
    }
    let entries = try soundEntries("records", of: reply)
    let records = entries.compactMap(Record.init(json:))
    guard records.count == entries.count else { throw container.unexpectedReply }
    return QueryPage(
      records: records,
      continuation: reply["continuationMarker"].string?.nonEmpty)
  }

  /// Runs up to 200 operations in order.
  ///
  /// - Parameter isAtomic: Whether one failure undoes them all. With `nil` that is up to the server.
  public func modify(
    _ operations: [RecordOperation], in zone: ZoneID = .default, isAtomic: Bool? = nil
  )
    async throws -> [Result<RecordChange, CloudKitError>]
  {
    let body = operations.map { ["operationType": $0.kind, "record": $0.record] as JSON }
    let reply = try await call(
      "records/modify", ["operations": body, "zoneID": zone, "atomic": isAtomic],
      isRepeatable: false)
    return try entries("records", of: reply).map { entry in
      if let error = CloudKitError(json: entry) { return .failure(error) }
      guard let change = RecordChange(json: entry) else { throw container.unexpectedReply }
      return .success(change)
    }
  }

  /// A file's contents, from its signed address.
  package func contents(of asset: Asset) async throws -> [UInt8] {
    let folder = try Files.makeTemporaryDirectory(prefix: "ckbell-copy")
    // The system clears its temporary folder in the end.
    defer { try? Files.remove(folder) }
    try await container.download(asset, to: folder + "/file", over: container.transport)
    return try Files.read(folder + "/file", atMost: Container.replyLimit)
  }

  /// Uploads a file, and returns the value to save in the record's `field`.
  public func upload(
    _ bytes: [UInt8], field: String, recordType: String, in zone: ZoneID = .default
  )
    async throws -> Asset
  {
    let token = ["recordType": recordType, "fieldName": field]
    let entry = try soleEntry(
      "tokens", of: await call("assets/upload", ["tokens": [token], "zoneID": zone]))
    let request = HTTPRequest(
      for: .upload, "POST", try container.address(entry["url"].string),
      headers: ["content-type": "application/octet-stream"], body: bytes)
    let response = try await container.clock.withDeadline(.seconds(300)) { [container] in
      try await container.transport.send(request, limit: 1 << 20)
    }
    guard response.status != 413 else {
      throw CloudKitError(.quotaExceeded, "the file is too large; web uploads stop at 15 MB")
    }
    guard response.isSuccess,
      let asset = Asset(json: try JSON(parsing: response.body)["singleFile"])
    else { throw Container.UnexpectedReply(server: request.url, status: response.status) }
    return asset
  }
}

extension Container {
  /// An answer for each address, with one request for each zone. Every lookup of ckbell's own goes through here.
  package func lookUp(_ addresses: [RecordAddress]) async -> [RecordAddress: RecordAnswer] {
    var answers: [RecordAddress: RecordAnswer] = [:]
    for (_, group) in addresses.grouped(by: { [$0.database.json, $0.zone.json] }) {
      do {
        let found = try await database(group[0].database).answers(
          about: group.map(\.name), in: group[0].zone)
        for address in group { answers[address] = found[address.name] }
      } catch {
        for address in group { answers[address] = .unknown(error) }
      }
    }
    return answers
  }
  /// Streams an asset to `path`. Its URL is signed, so no credential goes with the request.
  public func download(_ asset: Asset, to path: String, over transport: any HTTPTransport)
    async throws
  {
    try await transport.download(try address(asset.downloadURL), to: path, clock: clock)
  }

  /// A URL that the server handed out, which may be no less secure than the server's own.
  package func address(_ text: String?) throws -> WebAddress {
    guard let url = text.flatMap({ WebAddress($0) }), url.isSecure || !server.isSecure else {
      throw unexpectedReply
    }
    return url
  }
}
