import CloudKitModel
import Configuration
import Inbox
import Platform

/// Goes through a stored list once, a slice at a time, and finds the records that a question asks for.
///
/// The evaluator gets only the fields that are asked about, and each distinct set of values only once.
@MainLoop
struct Sieve {
  struct Answer {
    /// In the question's order.
    let places: [RecordLists.Place]
    /// Of the whole list.
    let total: Int
    /// One record for each field and type that was met.
    let examples: [Record]
  }

  /// How many bytes of records are worked through in one turn of the loop.
  private static let bytesInTurn = 1 << 20
  /// Beyond this, values seldom repeat, and remembering more would only take memory.
  private static let memoryLimit = 2000
  /// A longer list is sorted on a thread of its own, so that no banner waits.
  private static let longList = 25_000
  private static let sorter = Worker(name: "ckbell-sort")

  private let question: Question
  private let filterPaths: [String]
  private let sortPaths: [String]
  private var verdicts: [String: Bool] = [:]
  private var keyPlaces: [String: Int] = [:]
  private var keys: [Question.SortKey?] = []
  private var examples: [String: Record] = [:]

  init(_ question: Question) {
    self.question = question
    filterPaths = Self.paths(to: question.condition.filters.map(\.key))
    sortPaths = Self.paths(to: question.sortKey.map { [$0] } ?? [])
  }

  mutating func answer(from lists: RecordLists, of watch: Watch) async throws -> Answer {
    var places: [RecordLists.Place] = []
    var sorted: [(key: Int, age: (Int64, Int64))] = []
    var total = 0
    var last: RecordLists.Place?
    var limit = 16
    while let slice = try lists.excerpts(
      of: watch, after: last, paths: [filterPaths, sortPaths], limit: limit
    ).nonEmpty {
      for excerpt in slice
      where watch.source.recordType != nil || !Dialect.isBookkeeping(type: excerpt.type) {
        total += 1
        guard try passes(excerpt) else { continue }
        places.append(excerpt.place)
        sorted.append((try placeOfKey(of: excerpt), (excerpt.modified, excerpt.place.record)))
      }
      last = slice.last?.place
      let size =
        slice.reduce(0) { $0 + max($1.size, 300) } / slice.count * (filterPaths == ["$"] ? 16 : 1)
      limit = max(1, min(Self.bytesInTurn / size, limit * 8))
      await MainLoop.yield()
      try Task.checkCancellation()
    }
    let sort = { @Sendable [question, sorted, keys] in question.order(of: sorted, keys: keys) }
    let order = sorted.count > Self.longList ? try await Self.sorter.run(sort) : sort()
    return Answer(places: order.map { places[$0] }, total: total, examples: Array(examples.values))
  }

  private mutating func passes(_ excerpt: RecordLists.Excerpt) throws -> Bool {
    guard !filterPaths.isEmpty else { return question.condition != .never }
    if let known = verdicts[excerpt.parts[0]] { return known }
    let record = try record(from: excerpt.parts[0], at: filterPaths, type: excerpt.type)
    let verdict = question.condition.matches(record, folding: foldedForSearch)
    if verdicts.count < Self.memoryLimit, excerpt.parts[0].utf8.count < 1000 {
      verdicts[excerpt.parts[0]] = verdict
    }
    return verdict
  }

  private mutating func placeOfKey(of excerpt: RecordLists.Excerpt) throws -> Int {
    if let known = keyPlaces[excerpt.parts[1]] { return known }
    keys.append(
      sortPaths.isEmpty
        ? nil
        : question.sortKey(
          of: try record(from: excerpt.parts[1], at: sortPaths, type: excerpt.type)))
    if keyPlaces.count < Self.memoryLimit, excerpt.parts[1].utf8.count < 1000 {
      keyPlaces[excerpt.parts[1]] = keys.count - 1
    }
    return keys.count - 1
  }

  /// A record with only these parts.
  private mutating func record(from text: String, at paths: [String], type: String) throws -> Record
  {
    var record = Record(name: "", type: type)
    for (path, json) in zip(paths, try JSON(parsing: Array(text.utf8)).elements) where json != .null
    {
      switch path {
      case "$": record = Record(json: json) ?? record
      case "$.recordName": record.name = json.string ?? ""
      case "$.created": record.created = Record.Stamp(json: json)
      case "$.modified": record.modified = Record.Stamp(json: json)
      default:
        record.fields[String(path.dropFirst(Self.fieldPath.count).dropLast())] = FieldValue(
          json: json)
      }
    }
    for (name, value) in record.fields {
      let kind = name + (value.typeName ?? "")
      if examples[kind] == nil {
        examples[kind] = Record(name: "", type: type, fields: [name: value])
      }
    }
    return record
  }

  private static let fieldPath = "$.fields.\""

  /// - Parameter keys: `nil` stands for a search in every field.
  private static func paths(to keys: [QueryKey?]) -> [String] {
    guard !keys.contains(nil) else { return ["$"] }
    return keys.compactMap(\.self).flatMap { key -> [String] in
      switch key {
      case .field(let name): [name, CoreData.prefixed(name)].map { fieldPath + $0 + "\"" }
      case .system(.recordName): ["$.recordName"]
      case .system(.createdTimestamp), .system(.createdUserRecordName): ["$.created"]
      case .system(.modifiedTimestamp), .system(.modifiedUserRecordName): ["$.modified"]
      }
    }.distinct
  }
}
