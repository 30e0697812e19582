import CloudKitModel
import Harness
import Testing
import WindowModel

struct FilterTests {
  private func field(_ name: String, _ type: String) throws -> SchemaField {
    try #require(SchemaField(line: ["recordType": "T", "field": name, "type": type]))
  }

  @Test(arguments: ["STRING", "LIST<STRING>"])
  func tickedValuesSurviveTheirPredicate(type: String) throws {
    let genre = try field("genre", type)
    let values: Set = ["Rock 'n' roll", "a\\", "'} AND x == {'", "\u{301} AND y", "z\u{600}"]
    #expect(Filter(Filter("").ticking(values, in: genre).text).ticked(in: genre) == values)
  }

  @Test func whateverIsBuiltBesideATypedPredicateOnlyNarrowsIt() throws {
    let parts = [
      "a == 1", "b == 'x AND y'", "NOT (a == 2 AND c == 3)", "(a == 1 OR c == 3)", "c IN {1, 3}",
      "c>2",
    ]
    let status = try field("status", "STRING")
    for seed in scheduleSeeds {
      var random = SeededGenerator(seed: seed)
      let typed = (0..<random.pick([0, 1, 2])).reduce(random.pick(parts)) { text, _ in
        text + random.pick([" AND ", " OR ", " and ", "&&", " || "]) + random.pick(parts)
      }
      let built = Filter(typed).adding(status, .equals, "open")
      let expected = try Condition(parsing: "(\(typed)) AND status == 'open'").conjuncts
      #expect(Set(try Condition(parsing: built.text).conjuncts) == Set(expected), "\(typed)")
      let unticked = Filter(built.text).ticking([], in: status).text
      #expect(
        Set(try Condition(parsing: unticked).conjuncts)
          == Set(try Condition(parsing: typed).conjuncts), "\(typed)")
    }
  }

  @Test func halfAPredicateIsKept() throws {
    #expect(
      try Filter("stars >").adding(field("n", "INT64"), .above, "2").text == "stars > AND n > 2")
  }

  @Test func aValueTakesItsFieldsType() throws {
    let filter = try Filter("").adding(field("appVersion", "STRING"), .equals, "2.9").adding(
      field("stars", "INT64"), .atMost, "2"
    )
    .adding(field("due", "TIMESTAMP"), .above, "2030-01-02")
    #expect(filter.text == "appVersion == '2.9' AND stars <= 2 AND due > DATE('2030-01-02')")
    #expect(filter.conditions.prefix(2).map(Filter.label) == ["App Version is 2.9", "Stars ≤ 2"])
  }

  @Test(arguments: [
    ("isDone == 0", "Done: No"), ("CD_archived == 1", "Archived: Yes"),
    ("isDone IN {0, 1}", "Done: No, Yes"), ("stars == 1", "Stars is 1"),
    ("isDone == 2", "Is Done is 2"),
  ])
  func aFlagIsYesOrNo(condition: String, label: String) {
    #expect(Filter.label(of: condition) == label)
  }

  @Test func aFlagHasTwoTicksAndNoOtherComparison() throws {
    let flag = try field("isDone", "INT64")
    #expect(flag.label == "Done")
    #expect(flag.choices.map(flag.label(of:)) == ["No", "Yes"])
    #expect(Filter.Comparison.all(for: flag) == [.equals])
    let count = SchemaField(line: ["field": "completed", "type": "INT64", "values": ["1", "12"]])
    #expect(count?.choices.compactMap { count?.label(of: $0) } == ["1", "12"])
  }

  @Test(arguments: [
    ("T", "___etag"), ("CD_T", "CD_entityName"), ("T", "sqlitedata_icloud_userModificationTime"),
  ])
  func bookkeepingIsNotOnOffer(type: String, name: String) {
    #expect(SchemaField(line: ["recordType": type, "field": name, "type": "STRING"]) == nil)
  }
}
