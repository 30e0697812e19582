import CloudKitModel
import Harness
import Platform
import Testing

struct SubscribeTests {
  @Test(arguments: ["tags CONTAINS 'a'", "price > 3", "self CONTAINS 'a'"])
  func aPredicateNeedsNoIndex(predicate: String) async throws {
    try await Sandbox.run { s in
      try await s.configureShops()
      let run = try await s.ckbell(
        "subscribe", "shops", "--record-type", "Shop", "--predicate", predicate)
      #expect(!run.errors.contains("warning"))
      #expect(try text(at: s.configurationPath).contains(predicate))
    }
  }

  @Test(arguments: [
    ["--predicate", "price == 3"], [], ["--predicate", "tags CONTAINS 'a'", "--kind", "database"],
  ])
  func aSubscriptionThatLacksNoIndexGetsNoWarning(options: [String]) async throws {
    try await Sandbox.run { s in
      try await s.configureShops()
      let run = try await s.execute(
        [s.binary, "subscribe", "shops", "--record-type", "Shop"] + options)
      #expect(!run.errors.contains("warning"))
    }
  }

  @Test func aTopicsPredicateIsRefusedWithoutNamingCloudKit() async throws {
    try await Sandbox.run { s in
      try s.write(
        "[account n]\ntype = ntfy\nserver = http://127.0.0.1:1\n", to: s.configurationPath)
      for (predicate, remedy) in [
        "message LIKE 'x'": "message CONTAINS 'text'",
        "message CONTAINS[c] 'x'": "message CONTAINS 'text'",
        "title == Backup": "'Backup' in quotes",
        "a.b == 1": "priority >= 4",
        "title == nil": "nil",
        "ALL tags == 'a'": "CONTAINS",
      ] {
        let refusal = try await s.tryCkbell("subscribe", "alerts", "--predicate", predicate).errors
        #expect(refusal.contains(remedy))
        #expect(!refusal.contains("CloudKit"))
      }
    }
  }

  @Test(arguments: ["subscribe", "preview"])
  func aMistakeInAnOptionCitesNoLineOfTheFile(command: String) async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try s.configure(notes)
      let run = try await s.tryCkbell(command, "notes", "--urgency", "high")
      #expect(run.status == 2)
      #expect(run.errors.hasPrefix("ckbell: [subscription notes] urgency: 'high'"))
    }
  }

  @Test(arguments: ["subscribe", "preview"])
  func aMistakeInTheFileIsCitedAtItsLineThere(command: String) async throws {
    try await Sandbox.run { s in
      try s.write(
        "[account n]\ntype = ntfy\nserver = http://127.0.0.1:1\n[subscription a]\ntopic = a\n[subscription b]\ntopic = b c\n",
        to: s.configurationPath)
      #expect(try await s.tryCkbell(command, "a", "--title", "T").errors.contains("config.ini:7: "))
    }
  }
}

extension Sandbox {
  fileprivate func configureShops() async throws {
    try await serve()
    let schema = try write(
      "DEFINE SCHEMA RECORD TYPE Shop (price INT64 QUERYABLE, tags LIST<STRING>);", to: "shop.ckdb")
    try configure(account: "schema = \(schema)")
  }
}
