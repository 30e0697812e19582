import AgentAPI
import CloudKitModel
import Configuration
import Platform

/// Which records of a list are wanted, and in which order.
struct Question: Sendable {
  /// What a record is sorted by. Numbers come before dates, and those before text.
  enum SortKey: Sendable, Comparable {
    case whole(Double, Int64)
    case time(Timestamp)
    case text(Collated)

    /// `nil` for a record that has no such value, which comes last.
    init?(_ value: FieldValue?) {
      switch value {
      case nil, .list(_, []), .string(""): return nil
      case .int64(let number): self = .whole(Double(number), number)
      case .double(let number): self = .whole(number, Int64(exactly: number) ?? 0)
      case .timestamp(let time): self = .time(time)
      case .list(_, let members): self.init(members.first)
      case let other?:
        self = .text(Collated(bytes: collationKey(of: other.plainText.shortened(to: 200))))
      }
    }
  }

  struct Collated: Sendable, Comparable {
    let bytes: [UInt8]

    static func < (left: Self, right: Self) -> Bool {
      left.bytes.lexicographicallyPrecedes(right.bytes)
    }
  }

  var condition: Condition
  let sortKey: QueryKey?
  let isReversed: Bool
  /// The fields that are sorted by or shown.
  let namedFields: [String]

  init(_ query: RecordsQuery, of source: Source) throws {
    do {
      let text = try query.predicate?.trimmed.nonEmpty?.withDateOffsets()
      let condition =
        try text.map { try Condition(parsing: $0, for: source.kind == .topic ? .topic : .local) }
        ?? .always
      self.condition = source.kind == .topic ? condition.forMessages : condition
    } catch {
      throw ValueError("where: \(error)")
    }
    isReversed = query.sort?.hasPrefix("-") ?? false
    let sorted = query.sort.map { $0.after(prefix: "-") ?? $0 }
    sortKey = sorted.map(QueryKey.init(named:))
    namedFields = (query.columns + [sorted].compactMap(\.self)).filter {
      QueryKey(named: $0) == .field($0)
    }
    if let odd = namedFields.first(where: { $0.isEmpty || $0.contains("\"") }) {
      throw ValueError("'\(odd)' is not the name of a field. List them with: ckbell schema")
    }
  }

  func sortKey(of record: Record) -> SortKey? { SortKey(sortKey?.value(in: record)) }

  /// Throws if it could never hold for these records, so that a slip is not taken for an empty answer.
  func check(against schema: ContainerSchema, isTopic: Bool) throws {
    guard !schema.types.isEmpty else { return }
    let problems = SchemaCheck(schema).problems(
      of: condition, naming: namedFields, for: isTopic ? .topic : .local)
    if !problems.isEmpty { throw ValueError(problems.joined(separator: "\n")) }
  }

  /// The order of records, each given by its key's place in `keys` and by its age. Ties go newest first.
  func order(of records: [(key: Int, age: (Int64, Int64))], keys: [SortKey?]) -> [Int] {
    let present = keys.indices.compactMap { index in keys[index].map { (index: index, key: $0) } }
      .sorted { $0.key < $1.key }
    var ranks = [Int](repeating: .max, count: keys.count)
    var rank = 0
    for (position, entry) in present.enumerated() {
      if position > 0, present[position - 1].key != entry.key { rank += 1 }
      ranks[entry.index] = isReversed ? -rank : rank
    }
    return records.indices.sorted { left, right in
      let leftRank = ranks[records[left].key]
      let rightRank = ranks[records[right].key]
      return leftRank == rightRank ? records[left].age > records[right].age : leftRank < rightRank
    }
  }
}
