import CloudKitModel
import Platform

extension APICall {
  func lookupRecords() throws -> JSON {
    let zone = try zone(body["zoneID"])
    let entries = try batch("records").map { wanted in
      try entry(for: ["recordName": wanted["recordName"]]) {
        guard let name = wanted["recordName"].string,
          let record = try store.record(named: name, in: zone)?.record
        else { throw CloudKitError(.notFound, "Record not found") }
        try require(.read, on: record, in: zone)
        return present(record, in: zone, options: wanted)
      }
    }
    return ["records": entries]
  }

  func queryRecords() throws -> JSON {
    let query = try validatedQuery(body["query"])
    let zones =
      try body["zoneWide"].isTrue && scope != .public
      ? store.zones(of: signedInUser(), scope: scope, in: space) : [zone(body["zoneID"])]
    let marker = try body["continuationMarker"].string.map(QueryMarker.init(text:))
    let limit = resultsLimit(in: body)
    let page: [StoredRecord]
    var next: QueryMarker?
    let isInIndexOrder = query.sorts.allSatisfy { $0 == .init(.system(.modifiedTimestamp)) }
    if isInIndexOrder {
      page = try matches(of: query, in: zones, after: marker, limit: limit + 1)
      if page.count > limit { next = QueryMarker(after: page[limit - 1]) }
    } else {
      let skipped = marker?.position ?? 0
      let all = try matches(of: query, in: zones, after: nil, limit: .max)
      page = Array(
        all.sorted { query.orders($0.record, before: $1.record) }.dropFirst(Int(skipped)))
      if page.count > limit {
        next = QueryMarker(modified: Timestamp(milliseconds: 0), position: skipped + Int64(limit))
      }
    }
    let records = page.prefix(limit).compactMap { stored in
      zones.first { $0.row == stored.zoneRow }.flatMap { zone in
        stored.record.map { present($0, in: zone) }
      }
    }
    return ["records": records, "continuationMarker": next?.text]
  }

  func validatedQuery(_ json: JSON) throws -> RecordQuery {
    guard let query = RecordQuery(json: json) else {
      throw CloudKitError(
        .badRequest, "the query needs a recordType, and filters and sorts that are complete")
    }
    for (filter, raw) in zip(query.filters, json["filterBy"].array ?? [json["filterBy"]]) {
      if case .unrecognized = filter.value {
        throw CloudKitError(.badRequest, "a filter's value does not fit its type")
      }
      if [.isIn, .notIn].contains(filter.comparator),
        raw["fieldValue"]["type"].string?.hasSuffix("_LIST") != true
      {
        throw CloudKitError(.badRequest, "IN needs a value with a list type")
      }
    }
    try cloud.checkAgainstSchema(query)
    let keys = query.filters.isEmpty ? [.system(.recordName)] : query.filters.compactMap(\.key)
    for key in keys + query.sorts.map(\.key)
    where !cloud.faults.isIndexed(key.schemaName) {
      throw CloudKitError(.badRequest, "Field '\(key.schemaName)' is not marked queryable")
    }
    return query
  }

  /// In order of modification.
  private func matches(
    of query: RecordQuery, in zones: [StoredZone], after marker: QueryMarker?, limit: Int
  )
    throws -> [StoredRecord]
  {
    // A lower bound on the modification time spares reading what is older.
    let lowerBounds = query.filters.filter {
      $0.key == .system(.modifiedTimestamp)
        && [.greaterThan, .greaterThanOrEquals].contains($0.comparator)
    }
    let earliest = Timestamp(
      milliseconds: lowerBounds.compactMap(\.value.bareValue.integer).max() ?? .min)
    var position = (modified: marker?.modified ?? earliest, sequence: marker?.position ?? 0)
    let lag = cloud.faults.lagQueries
    let indexed = lag > .zero ? cloud.now - lag : Timestamp(milliseconds: .max)
    var found: [StoredRecord] = []
    while found.count < limit {
      let rows = try store.indexedRecords(
        ofType: query.recordType, after: position, indexed: indexed, limit: Self.batchLimit + 1)
      guard let last = rows.last else { break }
      position = (last.modified, last.sequence)
      found += try rows.filter { row in
        guard let record = row.record, let zone = zones.first(where: { $0.row == row.zoneRow }),
          cloud.allows(caller.user, to: .read, record, in: zone)
        else {
          return false
        }
        for case .field(let name) in query.filters.map(\.key)
        where record.encryptedFields.contains(name) {
          throw CloudKitError(.badRequest, "Field '\(name)' is encrypted and cannot be queried")
        }
        return query.matches(record)
      }
    }
    return found
  }

  /// The record as a reply has it: with the desired keys only, and freshly signed asset URLs.
  func present(_ stored: Record, in zone: StoredZone, options: JSON = .null) -> JSON {
    var record = stored
    record.zone = zone.id
    if let keys = (options["desiredKeys"].array ?? body["desiredKeys"].array)?.compactMap(\.string)
    {
      record.fields = record.fields.filter { keys.contains($0.key) }
    }
    let quotesNumbers = options["numbersAsStrings"].isTrue || body["numbersAsStrings"].isTrue
    record.fields = record.fields.mapValues { value in
      guard quotesNumbers, value.members.allSatisfy({ $0.type == .int64 || $0.type == .double })
      else {
        return value.mappingAssets {
          cloud.signed($0, origin: request.url.origin, isPrivate: !zone.isPublic)
        }
      }
      let quoted = value.members.map { JSON.string($0.bareValue.serialized) }
      return .unrecognized(
        type: value.typeName, value: value.type == nil ? .array(quoted) : quoted[0])
    }
    var json = record.json
    json["deleted"] = .bool(false)
    return json
  }
}

extension RecordQuery {
  /// Core Data's prefix is a convenience of ckbell's. The server knows only the real names.
  func matches(_ record: Record) -> Bool {
    record.type == recordType
      && filters.allSatisfy { filter in
        if case .field(let name) = filter.key, record.fields[name] == nil { return false }
        return filter.matches(record, folding: foldedForSearch)
      }
  }

  fileprivate func orders(_ left: Record?, before right: Record?) -> Bool {
    for sort in sorts {
      let values = [left, right].map { record -> FieldValue? in
        let value = record.flatMap(sort.key.value(in:))
        guard let origin = sort.origin else { return value }
        return value?.distance(to: .location(origin)).map(FieldValue.double)
      }
      switch (values[0], values[1]) {
      case (nil, nil): continue
      case (nil, _): return false
      case (_, nil): return true
      case (let first?, let second?):
        if let order = first.order(relativeTo: second), order != 0 {
          return (order < 0) == sort.isAscending
        }
      }
    }
    return false
  }
}
