import CloudKitModel
import Configuration
import Harness
import Platform
import Testing

/// Each test draws its cases from fixed seeds, and names the seed that fails.
struct PropertyTests {
  static let seeds: Range<UInt64> = 0..<500

  static func hostileText(_ random: inout SeededGenerator) -> String {
    let pieces = [
      "<", ">", "&", "\"", "'", "\\", "\0", "\u{1B}[31m", "\u{9B}", "\n", "\r", " ", "$(id)", "../",
      "{a}", "%2F", "%@", "é", "e\u{301}",
      "\u{338}", "\u{202E}", "😀", "x", "?", "#", "+",
    ]
    return (0..<random.pick([0, 1, 3, 12])).map { _ in random.pick(pieces) }.joined()
  }

  static func anyJSON(_ random: inout SeededGenerator, depth: Int = 0) -> JSON {
    let keys = [
      "ck", "aps", "qry", "fet", "met", "alert", "fo", "dbs", "rid", "af", "loc-args", "badge",
      "value", "type", "fields",
    ]
    switch random.pick(depth > 3 ? [0, 1] : [0, 1, 2, 3, 3]) {
    case 0: return .string(hostileText(&random))
    case 1:
      return random.pick([
        .null, .bool(true), .integer(.max), .integer(.min), .integer(2), .number(1e308),
        .number(-0.5),
      ])
    case 2:
      return .array((0..<random.pick([0, 2])).map { _ in anyJSON(&random, depth: depth + 1) })
    default:
      return .object(
        Dictionary((0..<4).map { _ in (random.pick(keys), anyJSON(&random, depth: depth + 1)) }) {
          $1
        })
    }
  }

  @Test func jsonReadsBackAsItWasWritten() throws {
    for seed in Self.seeds {
      var random = SeededGenerator(seed: seed)
      let value = Self.anyJSON(&random)
      #expect(try JSON(parsing: value.bytes) == value, "seed \(seed)")
    }
  }

  @Test func aPushKeepsItsUsableKeysAmongAnyOthers() throws {
    for seed in Self.seeds {
      var random = SeededGenerator(seed: seed)
      var push: JSON = ["aps": Self.anyJSON(&random), "ck": Self.anyJSON(&random)]
      let name = Self.hostileText(&random)
      push["ck"]["qry"]["rid"] = name.json
      #expect(try PushNotification(parsing: push.bytes).query?.recordName == name, "seed \(seed)")
    }
  }

  @Test func escapedTextHoldsNothingActive() {
    for seed in Self.seeds {
      var random = SeededGenerator(seed: seed)
      let text = Self.hostileText(&random)
      let markup = ("\(text)" as HTML).markup
      #expect(!markup.utf8.contains { "<>\"'".utf8.contains($0) }, "seed \(seed)")
      #expect(markup.utf8.count { $0 == 38 } == markup.utf8.count { $0 == 59 }, "seed \(seed)")
      #expect(
        !text.printableLine.unicodeScalars.contains { $0.properties.generalCategory == .control },
        "seed \(seed)")
      #expect(
        text.percentEncoded.utf8.allSatisfy { $0 > 32 && $0 < 127 && !"/?#&=+:".utf8.contains($0) },
        "seed \(seed)")
      #expect(
        text.utf8.contains(0) || WebAddress.decoded(text.percentEncoded) == text, "seed \(seed)")
    }
  }

  @Test func aValueIsAlwaysExactlyOneArgument() throws {
    let command = try CommandTemplate("viewer -- {a} 'x {b}'", in: "/")
    for seed in Self.seeds {
      var random = SeededGenerator(seed: seed)
      let a = Self.hostileText(&random)
      let b = Self.hostileText(&random)
      let record = Record(name: "r", type: "T", fields: ["a": .string(a), "b": .string(b)])
      #expect(
        try command.arguments(.init(record: record, variables: [:])) == [
          "viewer", "--", a, "x " + b,
        ],
        "seed \(seed)")
    }
  }

  @Test func aPredicateAgreesWithSwiftAndItsNegationDisagrees() throws {
    let operators: [(String, (Int64, Int64) -> Bool)] = [
      ("==", ==), ("!=", !=), ("<", <), ("<=", <=), (">", >), (">=", >=),
    ]
    for seed in Self.seeds {
      var random = SeededGenerator(seed: seed)
      let value = random.pick([Int64.min, -1, 0, 1, .max])
      let bound = random.pick([Int64.min, 0, 1, .max])
      let (symbol, holds) = random.pick(operators)
      let record = Record(name: "r", type: "T", fields: ["n": .int64(value)])
      for (text, expected) in [
        ("n \(symbol) \(bound)", holds(value, bound)),
        ("\(bound) \(symbol) n", holds(bound, value)),
        ("NOT (n \(symbol) \(bound))", !holds(value, bound)),
      ] {
        let filters = try #require(RecordPredicate(parsing: text).filters)
        let fromTheWire = RecordPredicate.all(filters.compactMap { QueryFilter(json: $0.json) })
        #expect(
          fromTheWire.matches(record, folding: foldedForSearch) == expected, "seed \(seed): \(text)"
        )
      }
    }
  }

  @Test func aQueryKeepsTheFirstOfARepeatedNameAndANameWithoutAValue() {
    #expect(
      WebAddress("http://127.0.0.1/?a=1&a=&flag&b=x+y%2B")?.parameters == [
        "a": "1", "flag": "", "b": "x y+",
      ])
  }
}
