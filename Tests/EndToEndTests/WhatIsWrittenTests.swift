import CloudKitClient
import CloudKitModel
import Configuration
import Harness
import Platform
import Testing
import WindowModel

/// The law: what is written is what was meant.
struct WhatIsWrittenTests {
  static func action(_ name: String, _ keys: String, of subscription: String = "notes") -> String {
    "[action \(name)]\nsubscriptions = \(subscription)\n\(keys)\n"
  }

  @MainLoop
  static func item(_ fields: [String: FieldValue], in s: Sandbox) async throws -> String {
    try await s.save(.note("a", fields))
    return try await s.history(count: 1)[each: "id"][0]
  }

  static func anyValue(_ type: FieldType, file: Asset, _ random: inout SeededGenerator)
    -> FieldValue
  {
    let pieces = ["a", ",", "\"", "'", "\n", " ", "{title}", "007", "é", "\\", "\r\n", "="]
    let number = Int64.random(in: -4_000_000_000_000...4_000_000_000_000, using: &random)
    switch type {
    case .string:
      return .string((0..<random.pick([0, 1, 2, 6])).map { _ in random.pick(pieces) }.joined())
    case .int64: return .int64(random.pick([0, 1, .max, .min, number]))
    case .double: return .double(random.pick([0.1 + 0.2, 3, 1e300, -1e-7, Double(number) / 7]))
    case .timestamp:
      return .timestamp(Timestamp(milliseconds: random.pick([number, -62_135_769_600_000])))
    case .bytes: return .bytes((0..<random.pick([1, 5])).map { UInt8($0) })
    case .asset: return .asset(file)
    case .reference:
      return .reference(
        Reference(
          recordName: random.pick(["x", "y,z"]),
          action: random.pick([.deleteSelf, Reference.Action.none])))
    case .location:
      var place = Location(latitude: Double(number % 90) / 3, longitude: -0.5)
      place.details["altitude"] = .number(12.5)
      return .location(place)
    }
  }

  /// What must stay: a file's address is signed anew in each reply.
  static func essence(_ record: Record?) -> JSON {
    var result = Record(name: "", type: record?.type)
    result.encryptedFields = record?.encryptedFields ?? []
    result.fields = (record?.fields ?? [:]).mapValues { value in
      value.mappingAssets { Asset(json: ["fileChecksum": $0.checksum]) ?? $0 }
    }
    return result.json
  }

  @Test func aRecordIsAsItWasAfterAnUntouchedEditorACopyAndAnUndo() async throws {
    try await Sandbox.run(on: "none") { s in
      s.environment["TZ"] = "America/New_York"
      try await s.setUp(notes)
      let database = try s.app().database(.private)
      let file = try await database.upload([1, 2, 3], field: "f", recordType: "Note", in: .test)
      let agent = BusObject("org.ckbell.Agent")
      for seed in 0..<12 as Range<UInt64> {
        var random = SeededGenerator(seed: seed)
        var record = Record.note("r\(seed)")
        for type in FieldType.allCases {
          record.fields["one" + type.rawValue] = Self.anyValue(type, file: file, &random)
          record.fields["many" + type.rawValue] = .list(
            type,
            (0..<random.pick([0, 1, 4])).map { _ in Self.anyValue(type, file: file, &random) })
        }
        record.encryptedFields = ["oneSTRING", "manyINT64"]
        try await s.save(record)
        let id = try await s.history(count: Int(seed) + 1)[each: "id"][Int(seed)]
        let before = try #require(await s.stored(record.name))

        let untouched = try before.fields.filter {
          FieldEntry(field: $0.key, holding: $0.value) != nil
        }.map {
          try FieldEntry.argument(
            ValueSyntax.editor.text(of: $0.value), for: $0.key, holding: $0.value)
        }
        try await s.execute([s.binary, "edit", id] + untouched)
        #expect(
          Self.essence(try await s.stored(record.name)) == Self.essence(before), "seed \(seed)")

        let changes = before.fields.keys.map { $0 + ":json=null" } + ["fresh=1"]
        let receipt = try await s.bus().call(
          agent, "Edit", [.string(id), .strings(changes), .dictionary([:])])[0].json
        #expect(try await s.stored(record.name)?.fields.keys.sorted() == ["fresh"], "seed \(seed)")
        try await s.execute([s.binary, "edit", id] + receipt["undo"].elements.compactMap(\.string))
        #expect(
          Self.essence(try await s.stored(record.name)) == Self.essence(before), "seed \(seed)")
      }
      let export = try await s.ckbell("record", "query", "Note", "--zone", "Zone", "--json").output
      try await s.signIn(as: "other")
      try await s.ckbell("record", "save", "--file", "-", input: export)
      let names = (0..<12).map { "r\($0)" }
      let originals = try await database.lookup(names, in: .test)
      let copies = try await s.app(as: "other").database(.private).lookup(names, in: .test)
      #expect(copies.mapValues(Self.essence) == originals.mapValues(Self.essence))
    }
  }

  @Test func aCopyKeepsItsParentAndOverwritesANewerRecordOnlyByForce() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      var child = Record.note("child")
      child.otherMembers["parent"] = ["recordName": "a"]
      try await s.save(["a"])
      try await s.save(child)
      let export = try await s.ckbell("record", "query", "Note", "--zone", "Zone", "--json").output
      try await s.ckbell(
        "record", "save", "--file", "-", "--zone", "Other", "--create-zone", input: export)
      #expect(
        try await s.stored("child", in: ZoneID(name: "Other"))?.otherMembers["parent"]?[
          "recordName"
        ].string == "a")
      try await s.save(.note("a", title: "newer"))
      let refused = try await s.tryCkbell("record", "save", "--file", "-", input: export)
      #expect(refused.status == 1)
      #expect(refused.output == "Saved child\n")
      #expect(refused.errors.contains("--force"))
      try await s.ckbell("record", "save", "--file", "-", "--force", input: export)
      #expect(try await s.stored("a")?["title"] == .string("a"))
    }
  }

  @Test func oneRecordThatIsRefusedStopsNoOther() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      try await s.save(["f1"])
      #expect(try await s.tryCkbell("record", "delete", "f1", "gone", "--zone", "Zone").status == 1)
      #expect(try await s.stored("f1") == nil)
      let input = #"""
        {"recordName":"bad","recordType":"Note","fields":{"x":{"type":"FUTURE","value":1}}}
        {"recordName":"good","recordType":"Note","fields":{"x":1}}
        """#
      let result = try await s.tryCkbell(
        "record", "save", "--file", "-", "--zone", "Zone", input: input)
      #expect(result.status == 1)
      #expect(result.errors.contains("bad:"))
      #expect(try await s.stored("good") != nil)
    }
  }

  @Test func aZoneThatSeveralPeopleShareNeedsItsOwner() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      let home = ZoneID(name: "Home")
      for owner in ["Ann", "Bob"] {
        try await s.app(as: owner).database(.private).createZone(home)
        try await s.post(
          "/local/share",
          "container=\(Sandbox.container)&owner=\(owner)&zone=Home&with=owner&owner-name=\(owner)")
      }
      for words in [
        ["save", "Note", "--zone", "Home"], ["delete", "a", "--zone", "Home"], ["save", "Note"],
      ] {
        let refused = try await s.attempt([s.binary, "record"] + words + ["--database", "shared"])
        #expect(refused.status == 2)
        #expect(refused.errors.contains("(Ann)") && refused.errors.contains("(Bob)"))
      }
      try await s.ckbell(
        "record", "save", "Note", "--name", "a", "--database", "shared", "--zone", "Home",
        "--owner", "bob")
      #expect(try await s.app(as: "Bob").database(.private).lookup(["a"], in: home).count == 1)
      #expect(try await s.app(as: "Ann").database(.private).lookup(["a"], in: home).count == 0)
    }
  }

  @Test(arguments: [
    ("tags={tags},urgent", "tags", FieldValue.list(.string, [.string("a,b"), .string("urgent")])),
    ("tags={title},{absent}", "tags", .list(.string, [.string("x, y")])),
    ("when={when}", "when", .timestamp(Timestamp(milliseconds: 1_234))),
    ("note='{when} (seen)'", "note", .string("1970-01-01T00:00:01.234Z (seen)")),
    ("note='{notes} (seen)'", "note", .string("kept")),
    ("note='{Note} (seen)'", "note", .string("kept")),
  ])
  func anActionSetsExactValues(set: String, field: String, expected: FieldValue) async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + Self.action("go", "set = " + set))
      let id = try await Self.item(
        [
          "title": .string("x, y"), "tags": .list(.string, [.string("a,b")]),
          "note": .string("kept"),
          "when": .timestamp(Timestamp(milliseconds: 1_234)),
        ], in: s)
      let outcome = try await s.tryCkbell("act", id, "go", "--json").objects[each: "outcome"]
      #expect(outcome == [expected == .string("kept") ? "failed" : "done"])
      #expect(try await s.stored("a")?[field] == expected)
    }
  }

  @Test func eachItemsOwnActionDecidesWhatNeedsConfirming() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(
        notes + "[subscription tasks]\nzone = Zone\nrecord-type = Task\n"
          + Self.action("tick", "label = Done\nset = done=1")
          + Self.action("drop", "label = Done\ndelete = true", of: "tasks"))
      try await s.save(["a"])
      try await s.save(Record(name: "t", type: "Task"))
      let ids = try await s.history(count: 2)[each: "id"]
      #expect(try await s.tryCkbell("act", ids[0], ids[1], "Done").errors.contains("--yes"))
      #expect(try await s.stored("t") != nil)
    }
  }

  @Test(arguments: [
    #"record save Note --zone Zone --name "$CKBELL_RECORD_NAME" n=$$"#,
    #"edit "$CKBELL_ITEM_ID" n=$$"#,
  ])
  func aCommandThatWritesItsOwnRecordRunsOnce(write: String) async throws {
    try await Sandbox.run(on: "none") { s in
      let script = try s.script(
        "own", "'\(s.binary)' \(write) && '\(s.binary)' \(write)1 && exec \(s.recorder()) \"$1\"")
      try await s.setUp(notes + "on-change = \(script) {@id}")
      let id = try await Self.item([:], in: s)
      #expect(try await s.call().arguments == [id])
      try await s.ckbell("refresh")
      try await s.save(["b"])
      #expect(try await s.call(2).record["recordName"].string == "b")
      #expect(try await s.history()[each: "recordName"] == ["a", "b"])
    }
  }

  @Test func aRunThatMeetsANewerVersionLeavesItToThatVersionsRun() async throws {
    try await Sandbox.run(on: "none") { s in
      let script = try s.script(
        "late",
        "while [ ! -e '\(s.root)/go' ]; do sleep 0.05; done; '\(s.binary)' edit \"$1\" \"copy=$2\" && exec \(s.recorder()) \"$2\""
      )
      try await s.setUp(notes + "on-change = \(script) {@id} {title}")
      _ = try await Self.item([:], in: s)
      try await s.save(.note("a", title: "second"))
      try await until("the second item") {
        try await s.history()[each: "body"].contains { $0.contains("second") }
      }
      try s.write("", to: "go")
      #expect(try await s.call().arguments == ["second"])
      #expect(try await s.stored("a")?["copy"] == .string("second"))
    }
  }

  @Test func aTitleThatLooksLikeAnOptionIsNotPassed() async throws {
    try await Sandbox.run(on: "none") { s in
      let agent = try await s.setUp(notes + "on-change = sort /dev/null {title}")
      try await s.save(.note("a", title: "--output=\(s.root)/written"))
      try await until("the refusal") { agent.errors.contains("-- {title}") }
      #expect(!Files.exists(s.root + "/written"))
    }
  }

  @Test func aPlainListShowsNoFieldsAndSoSettlesNoConflict() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      _ = try await Self.item(["status": .string("open")], in: s)
      let id = try await s.rowID(of: "a")
      try await s.save(.note("a", ["status": .string("theirs")]))
      try await s.ckbell("refresh")
      try await s.ckbell("list", "notes")
      #expect(try await s.tryCkbell("edit", id, "status=mine").status == 1)
      #expect(try await s.stored("a")?["status"] == .string("theirs"))
    }
  }

  @Test func anAnswerReplacesOnlyTextThatWasShown() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + Self.action("reply", "ask = Reply\nset = reply={@input}"))
      let id = try await Self.item(["reply": .string("theirs")], in: s)
      let first = try await s.tryCkbell("act", id, "reply", "--input", "mine", "--json").objects
      #expect(first[each: "outcome"] == ["conflict"])
      #expect(first[each: "detail"][0].contains("theirs"))
      try await s.ckbell("act", id, "reply", "--input", "mine")
      #expect(try await s.stored("a")?["reply"] == .string("mine"))
    }
  }

  @Test func deletingAPublicCoreDataRecordSaysThatDevicesKeepIt() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(
        "[subscription items]\ndatabase = public\nrecord-type = CD_Item\n"
          + Self.action("drop", "delete = true", of: "items"))
      for name in ["a", "b"] {
        try await s.save(Record(name: name, type: "CD_Item"), in: .default, of: .public)
      }
      let id = try await s.history(count: 2)[each: "id"][0]
      #expect(try await s.ckbell("act", id, "drop", "--yes").errors.contains("will keep it"))
      #expect(
        try await s.ckbell("record", "delete", "b", "--database", "public").errors.contains(
          "will keep it"))
    }
  }

  @Test func subscribeWritesALocalDateWithItsOffset() async throws {
    try await Sandbox.run(on: "none") { s in
      s.environment["TZ"] = "America/New_York"
      try await s.setUp(notes)
      try await s.ckbell("subscribe", "notes", "--predicate", "due < DATE('2030-01-02 09:00')")
      #expect(try text(at: s.configurationPath).contains("DATE('2030-01-02T09:00:00-05:00')"))
    }
  }

  @Test func theServerRefusesAFieldWithNoValueAndHidesWhatAWriterMayNotRead() async throws {
    try await Sandbox.run(on: "none") { s in
      let schema = try s.write(
        #"DEFINE SCHEMA RECORD TYPE Note (title STRING, GRANT CREATE TO "_icloud");"#, to: "a.ckdb")
      try await s.serve("--schema", schema)
      try s.configure()
      try await s.signIn()
      let saved = try await s.ckbell(
        "record", "save", "Note", "--database", "public", "title=x", "--json"
      ).objects
      #expect(saved[0]["fields"] == .object([:]))
      let path =
        "/database/1/\(Sandbox.container)/development/public/records/modify?ckAPIToken=\(Sandbox.apiToken)&ckWebAuthToken=owner"
      let body =
        #"{"operations":[{"operationType":"create","record":{"recordType":"Note","fields":{"title":{}}}}]}"#
      let reply = try await s.execute(["curl", "-s", "-d", body, try s.address().origin + path])
        .output
      #expect(reply.contains("must be an object with a value"))
    }
  }
}
