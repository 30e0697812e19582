import CloudKitModel
import Platform
import Testing

struct PredicateTests {
  static let house = Record(
    name: "h1", type: "House",
    fields: [
      "city": .string("York"), "price": .int64(300), "area": .double(81.5),
      "about": .string("A café by the River"),
      "tags": .list(.string, [.string("garden"), .string("solar")]),
      "owner": .reference(Reference(recordName: "o1")),
      "listed": .timestamp(Timestamp(milliseconds: 1_893_553_445_000)),
      "place": .location(Location(latitude: 53.96, longitude: -1.08)),
    ])

  @Test(arguments: [
    ("TRUEPREDICATE", "", true), ("city = 'York'", "EQUALS", true),
    ("city == \"york\"", "EQUALS", false),
    ("SELF.city == 'York'", "EQUALS", true), ("self.price > 300", "GREATER_THAN", false),
    ("city <> 'York'", "NOT_EQUALS", false), ("price < 300", "LESS_THAN", false),
    ("price =< 300", "LESS_THAN_OR_EQUALS", true),
    ("299.5 < price", "GREATER_THAN", true), ("area => 82", "GREATER_THAN_OR_EQUALS", false),
    ("price between {1, 300}", "GREATER_THAN_OR_EQUALS LESS_THAN_OR_EQUALS", true),
    ("city BEGINSWITH 'Yo'", "BEGINS_WITH", true),
    ("city IN {'Leeds', 'York'}", "IN", true), ("ANY {1, 2.5} = price", "IN", false),
    ("tags CONTAINS 'solar'", "LIST_CONTAINS", true),
    ("'pool' IN tags", "LIST_CONTAINS", false), ("ANY tags = 'garden'", "LIST_CONTAINS", true),
    ("SOME tags IN {'pool', 'solar'}", "LIST_CONTAINS_ANY", true),
    ("ANY tags BEGINSWITH 'gar'", "LIST_MEMBER_BEGINS_WITH", true),
    ("self CONTAINS 'CAFE sea'", "CONTAINS_ANY_TOKENS", true),
    ("self CONTAINS 'the'", "CONTAINS_ANY_TOKENS", false),
    ("self CONTAINS 'cafe' AND self CONTAINS 'sea'", "CONTAINS_ALL_TOKENS", false),
    ("self CONTAINS tokenize:using:('river york', 'Cdl')", "CONTAINS_ALL_TOKENS", true),
    ("allTokens TOKENMATCHES[cdl] 'river cafe'", "CONTAINS_ALL_TOKENS", true),
    ("distanceToLocation:fromLocation:(place, LOCATION(53.8, -1.55)) < 40", "NEAR", true),
    ("distanceToLocation:fromLocation:(place, LOCATION(53.8, -1.55)) < 30", "NEAR", false),
    ("NOT (price < 300) && !(city IN {'Hull'})", "GREATER_THAN_OR_EQUALS NOT_IN", true),
    ("NOT tags CONTAINS 'solar'", "NOT_LIST_CONTAINS", false),
    ("NOT (ANY tags IN {'pool'})", "NOT_LIST_CONTAINS_ANY", true),
    ("NOT NOT city BEGINSWITH 'Y'", "BEGINS_WITH", true),
    ("owner == REFERENCE('o1')", "EQUALS", true), ("recordName IN {'h1'}", "IN", true),
    ("missing != 1", "NOT_EQUALS", false),
    ("listed == DATE('2030-01-02T04:04:05+01:00')", "EQUALS", true),
    ("listed > DATE('2030-01-02')", "GREATER_THAN", true),
    ("city == ‘York’ AND city != “O’Brien”", "EQUALS NOT_EQUALS", true),
    ("date == YES", "EQUALS", false),
  ])
  func acceptedFormsGiveTheirFiltersAndVerdict(text: String, comparators: String, matches: Bool)
    throws
  {
    let predicate = try RecordPredicate(parsing: text)
    #expect(predicate.filters?.map(\.comparator.rawValue).joined(separator: " ") == comparators)
    #expect(predicate.matches(Self.house, folding: foldedForSearch) == matches)
  }

  @Test func filtersHaveTheWireShape() throws {
    let text =
      "city IN {'A'} AND recordID == 'r' AND distanceToLocation:fromLocation:(p, LOCATION(1.5, 2.5)) < 0.0025 AND self CONTAINS 'a b'"
    let expected = """
      [{"comparator":"IN","fieldName":"city","fieldValue":{"value":["A"],"type":"STRING_LIST"}},
       {"comparator":"EQUALS","systemFieldName":"recordName","fieldValue":{"value":{"recordName":"r"},"type":"REFERENCE"}},
       {"comparator":"NEAR","fieldName":"p","distance":2.5,"fieldValue":{"value":{"latitude":1.5,"longitude":2.5},"type":"LOCATION"}},
       {"comparator":"CONTAINS_ANY_TOKENS","fieldValue":{"value":"a b","type":"STRING"}}]
      """
    #expect(try RecordPredicate(parsing: text).filters?.json == json(expected))
    #expect(try RecordPredicate(parsing: "a == 1 AND FALSEPREDICATE") == .never)
  }

  @Test(arguments: [
    (
      "genre == 'Jazz' OR genre == 'Blues'",
      "position 17: CloudKit has no OR. Write genre IN {'Jazz', 'Blues'}."
    ),
    ("(a == 1 || b == 2)", "position 9: CloudKit has no OR"),
    ("ALL tags == 'a'", "position 1: CloudKit has no ALL"),
    ("a ENDSWITH 'x'", "position 3: CloudKit has no ENDSWITH"), ("a LIKE 'x'", "no LIKE"),
    ("a CONTAINS[cd] 'x'", "Remove the modifier"),
    ("owner.name == 'x'", "key path"),
    ("distanceToLocation:fromLocation:(p, LOCATION(1, 2)) > 5", "nearer"),
    ("NOT (a == 1 AND b == 2)", "cannot negate AND"), ("NOT a BETWEEN {1, 2}", "cannot negate"),
    ("NOT self CONTAINS 'a'", "token search"),
    ("d > now()", "DATE("), ("a == %@", "Write the value"), ("city == York", "'York' in quotes"),
    ("a == 'x", "never closed"),
    ("a IN {1, 'x'}", "mixes types"), ("a == nil", "nil"),
    ("a == DATE('2030-02-31')", "not a date"), ("a == 1e999", "not a number"),
    (String(repeating: "(", count: 66), "limit of 64"),
    (String(repeating: " ", count: 8193), "8 KiB"), ("", "the predicate ends"),
  ])
  func refusalsGiveThePositionAndARewrite(text: String, message: String) {
    #expect(complaint { try RecordPredicate(parsing: text) }.contains(message))
  }
}
