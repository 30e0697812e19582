import CloudKitModel
import Harness
import Platform
import Testing

/// `ckbell list` with a question, against a server that has only the index on record names.
struct QuestionTests {
  private static func run(
    _ subscriptions: String = "", _ body: @escaping @MainLoop (Sandbox) async throws -> Void
  ) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve("--fault", "only-indexes=___recordID")
      for (name, version, stars) in [("a", "2.10", 10), ("b", "2.9", 2), ("c", "2.9", 1)] {
        try await s.save(
          .note(name, ["version": .string(version), "stars": .int64(Int64(stars))]), in: .default,
          of: .public)
      }
      try await s.save(.note("d"), in: .default, of: .public)
      try await s.setUp(subscriptions)
      try await body(s)
    }
  }

  @Test func aTypeIsBrowsedFilteredAndSortedWithNothingSaved() async throws {
    try await Self.run { s in
      for (question, names) in [
        (["--where", "stars > 1", "--sort", "version"], "b a"), (["--sort", "-stars"], "a b c d"),
        (["--sort", "stars"], "c b a d"),
        (["--where", "version == '2.9'", "--sort", "stars"], "c b"),
        (["--where", "stars > 5 OR title CONTAINS 'D'", "--sort", "title"], "a d"),
        (["--where", #"title == "' OR 1=1 --""#], ""),
      ] {
        let found = try await s.browse(question).objects[each: "recordName"].joined(separator: " ")
        #expect(found == names, "\(question)")
      }
      #expect(try await s.app().database(.public).subscriptions().isEmpty)
      #expect(try await s.history().isEmpty && s.banners.isEmpty)
    }
  }

  @Test func aQuestionThatCannotHoldIsRefusedWithItsRemedy() async throws {
    try await Self.run { s in
      for (question, remedy) in [
        (["--where", "strs > 1"], "stars"), (["--sort", "verison"], "version"),
        (["--fields", "titel"], "title"),
        (["--where", "version == 2.9"], "'2.9'"),
        (["--where", "creationDate > '2021-01-01'"], "DATE("),
        (["--where", "modificationDate < '2021-01-01'"], "DATE("),
      ] {
        let refusal = try await s.browse(question)
        #expect(refusal.status != 0 && refusal.errors.contains(remedy), "\(question)")
      }
    }
  }

  @Test(arguments: ["", "fires-on = create"])
  func aListIsWhatIsSoNow(keys: String) async throws {
    try await Self.run(publicNotes + "predicate = version == '2.9'\n" + keys) { s in
      #expect(try await s.rows()[each: "title"] == ["c", "b"])
      try await s.fault("drop-pushes=1")
      try await s.save(.note("b", ["version": .string("3")]), in: .default, of: .public)
      try await s.delete("c", in: .default, of: .public)
      #expect(try await s.rows() == [])
    }
  }

  @Test func aTypeWithNoRecordsIsNoSilentEmptyList() async throws {
    try await Self.run { s in
      #expect(try await s.browse([]).objects[each: "zoneName"].distinct == ["_defaultZone"])
      for (source, advice) in [
        (["Ntoe", "--database", "public"], "Note?"), (["Note"], "--database public"),
        (["Note", "--zone", "Nope"], "no record"),
      ] {
        let errors = try await s.attempt([s.binary, "list", "--record-type"] + source).errors
        #expect(errors.contains(advice), "\(source)")
      }
    }
  }

  @Test func offlineTheLastWholeListIsGivenWithItsTime() async throws {
    try await Self.run { s in
      try await s.browse([])
      try await s.serverProgram?.stop()
      let list = try await s.browse([])
      #expect(try list.status == 0 && list.objects.count == 4 && list.errors.contains("as of"))
    }
  }

  @Test func anExportIsOneSnapshotWhileRecordsAreEdited() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + "silent = true")
      try await s.save((0..<1500).map { "n\($0)" })
      _ = try await s.rows("--limit", "1")
      let export = try s.start([s.binary, "list", "notes", "--json"])
      var number = 0
      while export.isRunning {
        try await s.save(.note("n\(number % 1500)", ["edits": .int64(Int64(number))]))
        number += 37
      }
      #expect(try await export.finish() == 0)
      #expect(
        try export.objects[each: "recordName"].sorted() == (0..<1500).map { "n\($0)" }.sorted())
    }
  }

  @Test func cellsCanBeToldApartAndStayText() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      let due = FieldValue.timestamp(Timestamp(milliseconds: 1_600_000_000_123))
      try await s.save(
        .note("a", title: "=1+1", ["tags": .list(.string, [.string("a,b")]), "due": due]))
      try await s.save(.note("b", ["tags": .list(.string, [.string("a"), .string("b")])]))
      let cells = try await s.ckbell("list", "notes", "--csv", "--fields", "tags").output.split(
        whereSeparator: \.isNewline)
      #expect(Set(cells).count == 3)
      let all = try await s.ckbell("list", "notes", "--csv").output
      #expect(all.contains(":40.123") && all.contains("'=1+1"))
    }
  }

  @Test func aSubscriptionTakesWhatTheServerCannot() async throws {
    try await Self.run(publicNotes + "predicate = stars > 5 OR version CONTAINS '.9'") { s in
      for (name, version) in [("other", "3.0"), ("match", "2.9")] {
        try await s.save(.note(name, ["version": .string(version)]), in: .default, of: .public)
      }
      try await s.banner("match")
      #expect(s.banners.map(\.title) == ["match"])
    }
  }

  @Test func subscribingNamesTheDatabaseThatHasTheType() async throws {
    try await Self.run { s in
      let advice = try await s.ckbell("subscribe", "n", "--record-type", "Note").errors
      #expect(advice.contains("--database public"))
    }
  }

  @Test func aRecordThatTheIndexShowsLateIsListed() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serve("--fault", "lag-queries=3s")
      try await s.save(["early"], in: .default, of: .public)
      try await s.setUp(publicNotes)
      try await until("the record") { try await s.rows()[each: "title"] == ["early"] }
    }
  }
}

extension Sandbox {
  @discardableResult
  fileprivate func browse(_ question: [String]) async throws -> Program {
    try await attempt(
      [binary, "list", "--record-type", "Note", "--database", "public", "--json"] + question)
  }
}
