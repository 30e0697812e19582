import CloudKitModel
import Configuration
import Harness
import Testing

struct ConditionTests {
  private static let comparisons = [
    "n > 1", "n == 2", "NOT n IN {1, 3}", "text CONTAINS 'b'", "NOT text CONTAINS 'a'",
    "text BEGINSWITH 'a'",
    "tags CONTAINS 'a'", "secret == 'a'", "loose == 1",
  ]

  private func predicate(depth: Int, _ random: inout SeededGenerator) -> String {
    guard depth > 0, random.pick([true, true, false]) else { return random.pick(Self.comparisons) }
    return
      "(\(predicate(depth: depth - 1, &random)) \(random.pick(["AND", "AND", "OR"])) \(predicate(depth: depth - 1, &random)))"
  }

  @Test func theSavedPartNeverLeavesOutAMatch() throws {
    let schema = try ContainerSchema(
      parsing: """
        DEFINE SCHEMA RECORD TYPE T (
          n INT64 QUERYABLE SORTABLE, text STRING QUERYABLE, tags LIST<STRING> QUERYABLE, secret ENCRYPTED STRING, loose INT64);
        """)
    var narrowed = 0
    for seed in scheduleSeeds {
      var random = SeededGenerator(seed: seed)
      let text = predicate(depth: 3, &random)
      let condition = try Condition(parsing: text)
      let saved = try #require(
        condition.serverFilters(for: schema.types[0], isDeclared: random.pick([true, false])))
      narrowed += saved.count
      for _ in 0..<20 {
        var record = Record(
          name: "r", type: "T",
          fields: [
            "n": .int64(random.pick([1, 2, 3])), "text": .string(random.pick(["a", "ab", "cb"])),
            "loose": .int64(random.pick([0, 1])),
            "tags": .list(.string, [.string(random.pick(["a", "b"]))]),
            "secret": .string(random.pick(["a", "b"])),
          ])
        guard condition.matches(record, folding: { $0 }) else { continue }
        // The server cannot read an encrypted field.
        record.fields["secret"] = nil
        #expect(saved.allSatisfy { $0.matches(record, folding: { $0 }) }, "\(text)")
      }
    }
    #expect(narrowed > 0)
  }

  @Test(arguments: [("500 m", false), ("10 km", true), ("10", true), ("9000 m", true)])
  func aDistanceHasItsUnit(radius: String, matches: Bool) throws {
    let place = FieldValue(json: [
      "type": "LOCATION", "value": ["latitude": 51.55, "longitude": 0.0] as JSON,
    ])
    let condition = try Condition(
      parsing: "distanceToLocation:fromLocation:(place, LOCATION(51.5, 0)) < \(radius)")
    #expect(
      condition.matches(Record(name: "r", type: "T", fields: ["place": place]), folding: { $0 })
        == matches)
  }

  @Test func aBareDistanceThatLooksLikeMetresIsRemarkedOnOrRefused() {
    let start = "distanceToLocation:fromLocation:(place, LOCATION(51.5, 0)) < "
    #expect(
      Condition.remarks(on: start + "5000") == [
        "5000 is taken for kilometres. For metres, write 5000 m."
      ])
    #expect(complaint { try Condition(parsing: start + "100000") }.contains("100000 m"))
  }
}
