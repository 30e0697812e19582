import AgentAPI
import CloudKitModel
import Feeds
import Harness
import Platform
import Rendering
import Testing
import Vocabulary

@testable import Inbox

struct SearchTests {
  static let zone = "[subscription all]\nkind = zone\nzone = Zone\n"

  @MainLoop
  static func names(foundBy text: String, in world: World) async throws -> [String] {
    var filter = ItemFilter(includesRead: true)
    filter.search = text
    try await world.inbox.history.prepareSearch()
    return try world.inbox.history.oldest(filter, limit: .max).compactMap(\.address?.name)
  }

  @Test(arguments: [
    ("doesn’t", "doesn't"), ("“curly”", "\"curly\""), ("Wi‑Fi", "wi-fi"), ("3–5", "3-5"),
    ("Łódź", "lodz"), ("Søren", "soren"),
    ("Đà Nẵng", "da nang"), ("cœur", "coeur"), ("Işık", "isik"), ("İzmir", "izmir"),
    ("Straße", "strasse"), ("Ærø", "aero"),
    ("Ёлка", "елка"), ("Αθήνα", "αθηνα"), ("ﾊﾞｽ", "バス"), ("שָׁלוֹם", "שלום"), ("co\u{AD}op", "coop"),
    ("٣", "3"),
  ])
  func spellingsOfOneWordFoldAlike(written: String, typed: String) {
    #expect(foldedForSearch(written) == foldedForSearch(typed))
  }

  @Test(arguments: [
    ("バス", "パス"), ("バス", "ハ"), ("कुल", "कल"), ("ปี", "ปู"), ("мой", "мои"), ("її", "іі"),
  ])
  func aMarkThatMakesAnotherWordCounts(written: String, typed: String) {
    #expect(!Array(foldedForSearch(written).utf8).contains(bytesOf: foldedForSearch(typed)))
  }

  @Test(arguments: [1, 2, 3] as [UInt64]) func anyWordShownFindsItsItem(seed: UInt64) async throws {
    let alphabets = [
      "abcXYZ'\"-%_*", "ŁódźøßİıœÉ’–", "мойЁїЩ", "バパスｶﾞ東京", "कुलाषि्", "ปีปูน้ำ", "한국어", "مَرحبا", "👍🏽❤️",
    ]
    try await World.run(seed: seed) { world in
      var random = SeededGenerator(seed: seed)
      func text() -> String {
        (0..<3).map { _ in
          let letters = Array((alphabets.randomElement(using: &random) ?? "").unicodeScalars)
          let word = (0..<Int.random(in: 1...6, using: &random)).compactMap { _ in
            letters.randomElement(using: &random)
          }
          return String(String.UnicodeScalarView(word))
        }.joined(separator: " \u{1B}[1m")
      }
      try await world.start(Self.zone)
      for index in 0..<24 {
        let fields: [String: FieldValue] = [
          "text": .string(text()), "tags": .list(.string, [.string(text())]),
          "list": .bytes([text(), text()].json.bytes),
          "count": .int64(.random(in: -999...999, using: &random)),
          "price": .double(.random(in: 0...99, using: &random)),
          "due": .timestamp(Timestamp(milliseconds: .random(in: 0...1 << 41, using: &random))),
        ]
        try await world.save(.note("record-\(index % 16)", title: text(), fields))
      }
      #expect(try world.items().count == 24)
      for item in try world.items() {
        let record = try #require(try world.inbox.history.copy(of: item))
        let shown =
          [item.title, item.body, record.name] + record.displayFields.map(\.value.readableText)
        for word in shown.flatMap({ $0.split(whereSeparator: \.isWhitespace) }) {
          #expect(
            try await Self.names(foundBy: String(word), in: world).contains(record.name), "\(word)")
        }
      }
    }
  }

  @Test(arguments: [("6f9619ff", true), ("8B86", true), ("42", false)])
  func anIDIsFoundButNotByChance(text: String, isFound: Bool) async throws {
    try await World.run { world in
      try await world.start(Self.zone)
      try await world.save(.note("6F9619FF-8B86-D011-B42D-00C04FC964FF", title: "Tea"))
      #expect(try await Self.names(foundBy: text, in: world).isEmpty != isFound)
    }
  }

  @Test(arguments: [
    ("report.csv", true), ("nightly", true), ("backups", true), ("down", false), ("bk-7Gk", false),
  ])
  func aMessageIsFoundByWhatItShows(text: String, isFound: Bool) async throws {
    try await World.run { world in
      let settings = try settings(
        "[account n]\ntype = ntfy\nserver = http://127.0.0.1\n[subscription backups]\ntopic = bk-7Gk\n"
      )
      let line = try json(
        #"""
        {"id":"i","event":"message","time":1,"topic":"bk-7Gk","message":"**Done**","content_type":"text/markdown",
         "tags":["nightly"],"attachment":{"name":"report.csv","url":"http://127.0.0.1/file/i.txt"}}
        """#)
      let message = try #require(NtfyMessage(json: line, server: settings.accounts[0].server))
      try world.inbox.ledger.commit { transaction in
        let profile = try transaction.activateProfile(of: settings.accounts[0], user: nil)
        let watch = try transaction.startWatch(
          for: settings.subscriptions[0], of: profile, at: Timestamp(milliseconds: 0))
        var context = SightingContext()
        context.alert = message.alert
        try transaction.saw(message.record, at: message.address, for: watch, context)
      }
      #expect(try world.items().map(\.title) == ["backups"])
      #expect(try await Self.names(foundBy: text, in: world).isEmpty != isFound)
    }
  }

  /// `q` starts too many runs of three letters for one query, `猫` one, and `ж` none.
  @Test(arguments: [("q", 40), ("qa", 2), ("猫", 1), ("黒猫", 1), ("猫 q", 0), ("\"", 0), ("ж", 0)])
  func aShortWordIsFoundHoweverRareItIs(text: String, count: Int) async throws {
    try await World.run { world in
      try await world.start(Self.zone)
      let words = "abcdefghijklmnoprstu".flatMap { ["q\($0)x", "q\($0)y"] }
      try await world.save(words)
      try await world.save(.note("6F9619FF-8B86-D011-B42D-00C04FC964FF", title: "黒猫"))
      await world.check()
      #expect(try await Self.names(foundBy: text, in: world).count == count)
    }
  }

  @Test func theIndexIsFilledAgainAfterAnErasure() async throws {
    try await World.run { world in
      try await world.start(Self.zone)
      try await world.save(.note("a", title: "Tea"))
      #expect(try await Self.names(foundBy: "te", in: world) == ["a"])
      try await world.inbox.pruning.erase(profiles: [99])
      #expect(try world.rowCount(of: "search") == 0)
      #expect(try await Self.names(foundBy: "te", in: world) == ["a"])
    }
  }

  @Test func anOutdatedIndexIsFilledAgain() async throws {
    try await World.run { world in
      try await world.start(Self.zone)
      try await world.save(.note("a", title: "Łódź"))
      try world.inbox.store.database.execute(
        script:
          "INSERT INTO search (rowid, text) SELECT sequence, 'łodz' FROM items; INSERT INTO settings VALUES ('search is outdated', '')"
      )
      let rebuilding = spawn { try? await world.inbox.history.rebuildSearch() }
      await world.clock.advance(by: .seconds(1))
      await rebuilding.value
      #expect(try !world.inbox.history.isSearchOutdated)
      #expect(try await Self.names(foundBy: "lodz", in: world) == ["a"])
    }
  }
}
