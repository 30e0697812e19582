import CloudKitClient
import CloudKitModel
import Harness
import Platform
import Testing

struct RecordSaveTests {
  @Test func aFileMayGiveAReferenceAsItsRecordsName() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      let record =
        #"{"recordType":"Note","recordName":"a","fields":{"parent":{"type":"REFERENCE","value":"p"}}}"#
      try await s.ckbell("record", "save", "--file", "-", "--zone", "Zone", input: record)
      #expect(try await s.stored("a")?["parent"]?.reference?.recordName == "p")
    }
  }

  @Test(arguments: [
    ["Task", "--name", "new", "name=2.10", "note=Soon"], ["--file", "-"],
  ])
  func aSwiftDataTypeIsSavedAsTheAppWould(arguments: [String]) async throws {
    try await Sandbox.run { s in
      try await s.setUpWithATask()
      try await s.execute(
        [s.binary, "record", "save", "--zone", CoreData.zone.name] + arguments,
        input: #"{"recordType":"Task","recordName":"new","fields":{"name":"2.10","note":"Soon"}}"#)
      let saved = try #require(try await s.stored("new", in: CoreData.zone))
      #expect(saved.type == "CD_Task")
      #expect(
        saved.fields == [
          "CD_name": .string("2.10"), "CD_note": .string("Soon"), "CD_entityName": .string("Task"),
        ])
    }
  }

  @Test(arguments: [[], ["--as-this-device"]])
  func onceCreatesOneRecordAndNeverChangesIt(options: [String]) async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      let key = "123E4567-E89B-12D3-A456-426614174000"
      let save = [s.binary, "record", "save", "Note", "--zone", "Zone", "--once", key] + options
      try await s.execute(save + ["title=Eggs", "stars=2"])
      let first = try #require(try await s.stored(key))
      try await s.execute(save + ["title=Eggs", "stars=2"])
      let other = try await s.attempt(save + ["title=Milk"])
      #expect(other.status == 1)
      #expect(other.errors.contains("has been created already"))
      #expect(try await s.stored(key)?.changeTag == first.changeTag)
      #expect(try await s.attempt(save + ["--name", "a"]).status == 2)
    }
  }

  @Test(arguments: [
    ["todos", "id=1", "title=Eggs"], ["--file", "-"],
    ["todos", "id=1", "title=Eggs", "--once", "123E4567-E89B-12D3-A456-426614174000"],
  ])
  func aNewRowNeverReplacesTheOneThatHasItsKey(arguments: [String]) async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      let fields: [String: FieldValue] = [
        "id": .int64(1), "title": .string("Milk"), SQLiteData.recordStamp: .int64(1),
      ]
      try await s.save(Record(name: "1:todos", type: "todos", fields: fields))
      let result = try await s.attempt(
        [s.binary, "record", "save", "--zone", "Zone"] + arguments,
        input: #"{"recordType":"todos","fields":{"id":1,"title":"Eggs"}}"#)
      #expect(result.status != 0 && result.errors.contains("1:todos exists already"))
      #expect(try await s.stored("1:todos")?["title"] == .string("Milk"))
    }
  }

  @Test func anUpdateKeepsASubclasssEntity() async throws {
    try await Sandbox.run { s in
      try await s.setUpWithATask()
      try await s.ckbell(
        "record", "save", "Task", "--name", "old", "--zone", CoreData.zone.name, "name=Rake")
      #expect(
        try await s.stored("old", in: CoreData.zone)?.fields == [
          "CD_name": .string("Rake"), "CD_entityName": .string("Chore"),
        ])
    }
  }

  @Test(arguments: [("Note", false), ("Task", true), ("CD_Task", true)])
  func withoutAZoneARecordIsSavedAsWrittenWhereGetFindsIt(type: String, warns: Bool) async throws {
    try await Sandbox.run { s in
      try await s.setUpWithATask()
      let save = try await s.ckbell("record", "save", type, "--name", "n", "name=n")
      #expect(save.errors.contains("--zone " + CoreData.zone.name) == warns)
      let saved = try await s.ckbell("record", "get", "n", "--json").objects.first.flatMap(
        Record.init(json:))
      #expect(saved?.type == type)
      #expect(saved?.fields == ["name": .string("n")])
    }
  }

  @Test func coreDatasOwnTypesGetNoPrefix() async throws {
    try await Sandbox.run { s in
      try await s.setUpWithATask()
      try await s.ckbell(
        "record", "save", "CDMR", "--name", "n", "--zone", CoreData.zone.name, "CD_recordNames=a:b")
      #expect(try await s.stored("n", in: CoreData.zone)?.type == "CDMR")
    }
  }

  @Test func textThatANumberWouldChangeStaysText() async throws {
    try await Sandbox.run { s in
      try await s.setUpWithATask()
      try await s.ckbell("record", "save", "T", "zip=12345")
      try await s.ckbell(
        "record", "save", "--file", "-",
        input: #"{"recordName":"a","recordType":"T","fields":{"zip":"01234"}}"#)
      #expect(try await s.stored("a", in: .default)?.fields == ["zip": .string("01234")])
    }
  }

  @Test func recordsAreReadAsJqPrintsThem() async throws {
    try await Sandbox.run { s in
      try await s.setUpWithATask()
      let input = ["a", "b"].map {
        "{\n  \"recordName\": \"\($0)\",\n  \"recordType\": \"T\",\n  \"fields\": {}\n}\n"
      }
      #expect(
        try await s.ckbell("record", "save", "--file", "-", input: input.joined()).output
          == "Saved a\nSaved b\n")
    }
  }

  @Test func aValueIsReadAsAPersonWritesIt() async throws {
    try await Sandbox.run { s in
      try await s.setUpWithATask()
      let time = Timestamp(milliseconds: 1_893_456_000_000)
      let fields: [String: FieldValue] = [
        "quoted": .int64(3), "pointed": .int64(3), "whole": .double(3), "day": .timestamp(time),
      ]
      try await s.save(Record(name: "known", type: "T", fields: fields), in: .default)
      try await s.ckbell(
        "record", "save", "--file", "-",
        input: """
          {"recordName": "a", "recordType": "T", "fields": {"quoted": "3", "pointed": 3.0, "whole": 3, "day": "2030-01-01",
            "mixed": [1, 2.5], "typed": {"type": "timestamp", "value": "2030-01-01T00:00:00Z"}}}
          """)
      let others: [String: FieldValue] = [
        "mixed": .list(.double, [.double(1), .double(2.5)]), "typed": .timestamp(time),
      ]
      #expect(try await s.stored("a", in: .default)?.fields == fields.merging(others) { $1 })
    }
  }

  @Test(arguments: [
    (
      #"{"recordType":"T","fields":{"n":{"type":"INT64","value":"n/a"}}}"#,
      #"record 2: n: 'n/a' is not of type int"#
    ),
    (#"{"recordType":" T ","fields":{}}"#, #"record 2: " T " is not a record type"#),
    (
      #"{"recordType":"T","fields":{"n":NaN}}"#,
      "line 2, column 33: expected a JSON value, found a number that JSON does not allow"
    ),
    ("```", "remove the code fence"),
  ])
  func aMistakeInAFileIsNamedAndNothingIsSaved(line: String, cause: String) async throws {
    try await Sandbox.run { s in
      try await s.setUpWithATask()
      let run = try await s.tryCkbell(
        "record", "save", "--file", "-",
        input: #"{"recordName":"a","recordType":"T","fields":{}}"# + "\n" + line)
      #expect(run.status == 1)
      #expect(run.errors.contains(cause))
      #expect(try await s.stored("a", in: .default) == nil)
    }
  }
}

extension Sandbox {
  /// A container with Core Data's zone, and in it a task of the subclass `Chore`.
  fileprivate func setUpWithATask() async throws {
    try await serve()
    try configure()
    try await signIn()
    try await app().database(.private).createZone(CoreData.zone)
    let fields: [String: FieldValue] = [
      "CD_name": .string("Mow"), "CD_entityName": .string("Chore"),
    ]
    try await save(Record(name: "old", type: "CD_Task", fields: fields), in: CoreData.zone)
  }
}
