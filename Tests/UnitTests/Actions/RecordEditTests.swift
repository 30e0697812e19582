import CloudKitModel
import Configuration
import Harness
import Platform
import Testing

private func edit(
  _ base: Record?, _ arguments: String..., others: [Record] = [], zone: String = "UTC"
) throws -> Record {
  let records = [base].compactMap(\.self) + others
  var edit = RecordEdit(
    of: base, named: base?.name,
    type: KnownType(name: records[0].type ?? "", schema: nil, records: records),
    zone: try #require(LocalZone(identifier: zone)))
  for argument in arguments { try edit.set(FieldInput(argument)) }
  return try edit.prepared(at: Timestamp(milliseconds: 1_000)).record
}

private func time(_ text: String) -> FieldValue {
  .timestamp(Timestamp(iso8601: text) ?? Timestamp(milliseconds: 0))
}

private func texts(_ members: String...) -> FieldValue {
  .list(.string, members.map(FieldValue.string))
}

private func cascading(_ name: String) -> FieldValue {
  .reference(Reference(recordName: name, action: .deleteSelf))
}

struct TypedValueTests {
  static let task = Record.note(
    "a",
    [
      "tags": texts("old"), "due": time("2020-01-01T00:00:00Z"), "votes": .int64(1),
      "status": .string("open"),
      "never": .timestamp(Timestamp(milliseconds: -62_135_769_600_000)), "board": cascading("now"),
      "boards": .list(.reference, [cascading("x")]),
      "loc": .location(Location(latitude: 1, longitude: 2)),
      "stops": .list(.location, []), "sizes": .list(.int64, [.int64(1)]),
    ])

  @Test(arguments: [
    ("tags=a,b", texts("a", "b")), ("tags=a, b", texts("a", "b")),
    (#"tags="a,b",c"#, texts("a,b", "c")),
    ("tags=O'Brien", texts("O'Brien")), ("tags=", texts()), ("tags:json=[]", texts()),
    ("sizes:json=[]", .list(.int64, [])), ("sizes=1,2", .list(.int64, [.int64(1), .int64(2)])),
    ("stops=1,2", .list(.location, [.location(Location(latitude: 1, longitude: 2))])),
    ("status=", .string("")), ("due=", .removal(ofType: "TIMESTAMP")),
    ("votes=", .removal(ofType: "INT64")),
    ("status:json=null", .removal(ofType: "STRING")),
    ("tags:json=null", .removal(ofType: "STRING_LIST")),
    ("board=later", cascading("later")),
    ("boards=x,y", .list(.reference, [cascading("x"), cascading("y")])),
    ("due=2030-01-02", time("2030-01-02T05:00:00Z")),
    ("due=2030-01-02 09:00", time("2030-01-02T14:00:00Z")),
    ("due=2030-07-02T09:00:01.5", time("2030-07-02T13:00:01.500Z")),
    ("due=2030-01-02T09:00+01:00", time("2030-01-02T08:00:00Z")),
    ("never=2030-01-02", time("2030-01-02T05:00:00Z")),
    ("stars=4", .int64(4)), ("stauts:string=x", .string("x")), ("status2=x", .string("x")),
    (#"status:json={"type":"stringType","value":"x"}"#, .string("x")),
    (#"tags:json={"type":"stringListType","value":["x"]}"#, texts("x")),
  ])
  func whatIsTypedMeansOneThing(argument: String, value: FieldValue) throws {
    #expect(Array(try edit(Self.task, argument, zone: "America/New_York").fields.values) == [value])
  }

  @Test(arguments: [
    ("due=2030-01-02T25:61:61Z", "such as 2030-01-02 07:00"),
    ("due=2030-02-30", "not of type date"),
    ("due=2030-03-10 02:30", "skip"), ("due=2030-11-03 01:30", "2030-11-03T01:30:00-05:00"),
    ("votes=9223372036854775809", "whole number"),
    ("votes:json=9223372036854775809", "whole number"),
    ("loc=300,400", "LAT,LON"), (#"loc:json={"latitude":91,"longitude":0}"#, "LAT,LON"),
    ("stauts=fixed", "Did you mean status?"), ("Status=x", "Did you mean status?"),
    ("vote=2", "votes"),
    ("tags=a,,b", "comma"), (#"tags="a,b"#, "quote"), ("sizes=1,x", "whole number"),
    ("tags:json=1", "no list"),
  ])
  func anythingElseIsRefusedWithTheSpellingThatWorks(argument: String, advice: String) {
    #expect(complaint { try edit(Self.task, argument, zone: "America/New_York") }.contains(advice))
  }

  @Test func aClearedFieldIsSentAsNullWithItsType() throws {
    #expect(
      try edit(Self.task, "due=").json["fields"].serialized
        == #"{"due":{"type":"TIMESTAMP","value":null}}"#)
  }
}

struct DialectTests {
  static let uuid = "123e4567-e89b-12d3-a456-426614174000"
  static let other = "aaaaaaaa-e89b-12d3-a456-426614174000"
  static let item = Record(
    name: "a", type: "CD_Item",
    fields: ["CD_entityName": .string("Item"), "CD_id": .string(uuid), "CD_text": .string("x")])

  static func row(stamp: Int64) -> Record {
    var fields: [String: FieldValue] = [
      "id": .string(uuid), "title": .string("Old"), "listID": .string(other),
    ]
    for column in ["id", "title", "listID", "notes"] {
      fields[SQLiteData.stamp(of: column)] = .int64(stamp)
    }
    fields[SQLiteData.recordStamp] = .int64(stamp)
    var row = Record(name: uuid + ":reminders", type: "reminders", fields: fields)
    row.encryptedFields = Set(fields.keys)
    row.parent = Reference(recordName: other + ":lists", action: Reference.Action.none)
    return row
  }

  /// A device reads only encrypted values of a well-named row, and takes one whose column has a newer stamp.
  static func merged(_ server: Record, into device: Record?) -> [String: FieldValue]? {
    func read(_ field: String) -> FieldValue? {
      server.encryptedFields.contains(field) ? server.fields[field] : nil
    }
    let key = read("id")?.plainText ?? ""
    guard server.name == key + ":reminders", read(SQLiteData.recordStamp) != nil else { return nil }
    var columns: [String: FieldValue] = [:]
    for column in ["id", "title", "listID", "notes"] {
      let stamp = SQLiteData.stamp(of: column)
      guard let theirs = read(stamp)?.bareValue.integer else { return nil }
      let isNewer = theirs > device?.fields[stamp]?.bareValue.integer ?? .min
      columns[column] = isNewer ? read(column) : device?.fields[column]
    }
    return columns
  }

  /// The importer skips an entity that it does not know, and reads the file only while the field is empty.
  static func imported(_ record: Record, files: [String: [UInt8]] = [:]) -> String? {
    guard record.fields["CD_entityName"] == .string("Item") else { return nil }
    if let text = record.fields["CD_text"]?.string?.nonEmpty { return text }
    guard record.fields["CD_text_ckAsset"] != nil else { return "" }
    return files["CD_text_ckAsset"].map { String(decoding: $0, as: UTF8.self) } ?? "the old file"
  }

  @Test(
    arguments: [5, 9_000_000_000_000] as [Int64], ["title=New", "notes=New", "title:json=null"])
  func aDeviceTakesAnEditOfItsRowWhateverTheClocksSay(stamp: Int64, argument: String) throws {
    let row = Self.row(stamp: stamp)
    let after = row.applying(try edit(row, argument))
    let column = String(argument.prefix(5))
    #expect(
      try #require(Self.merged(after, into: row))[column]
        == (argument.hasSuffix("null") ? nil : .string("New")))
    #expect(after.fields[SQLiteData.recordStamp] == .int64(max(stamp + 1, 1_000_000_000)))
    #expect(after.fields[SQLiteData.stamp(of: "id")] == .int64(stamp))
  }

  @Test func aDeviceTakesANewRowWithItsParent() throws {
    let new = try edit(
      nil, "title=Milk", "listID=" + Self.uuid.uppercased(), others: [Self.row(stamp: 5)])
    #expect(try #require(Self.merged(new, into: nil))["title"] == .string("Milk"))
    #expect(new.parent?.recordName == Self.uuid + ":lists")
  }

  @Test(arguments: ["listID", "list_id", "owner"])
  func aColumnThatOnlyHappensToHoldTheParentsKeyIsNoForeignKey(column: String) throws {
    func row(_ key: Int64, in list: Int64, isDone: Int64) -> Record {
      var row = Record(
        name: "\(key):reminders", type: "reminders",
        fields: [
          "id": .int64(key), "isDone": .int64(isDone), column: .int64(list),
          SQLiteData.recordStamp: .int64(1),
        ])
      row.parent = Reference(recordName: "\(list):lists")
      return row
    }
    let base = row(1, in: 1, isDone: 1)
    let others = column == "owner" ? [row(2, in: 1, isDone: 0)] : []
    #expect(try edit(base, "isDone=0", others: others).parent == nil)
    #expect(try edit(base, column + "=2", others: others).parent?.recordName == "2:lists")
  }

  @Test(arguments: [
    ("id=" + other, "primary key"), ("listID=", "parent"), ("listID=x", "UUID"),
    (SQLiteData.recordStamp + "=1", "bookkeeping"),
  ])
  func whatSQLiteDataCouldNotReadIsRefused(argument: String, reason: String) {
    #expect(complaint { try edit(Self.row(stamp: 5), argument) }.contains(reason))
  }

  @Test(arguments: [
    ("entityName=Nope", "bookkeeping"), ("CD_entityName:string=Nope", "bookkeeping"),
    ("id=banana", "UUID"),
    ("text:int=1", "holds STRING"),
  ])
  func whatCoreDataCouldNotReadIsRefused(argument: String, reason: String) {
    #expect(complaint { try edit(Self.item, argument) }.contains(reason))
  }

  @Test(arguments: [0, 5, 800_000])
  func coreDataReadsTheTextThatReplacesAnOverflowedOne(length: Int) throws {
    var base = Self.item
    base.fields["CD_text"] = .string("")
    base.fields["CD_text_ckAsset"] = FieldValue(json: try json(#"{"value":{"fileChecksum":"c"}}"#))
    let text = String(repeating: "x", count: length)
    var edit = RecordEdit(
      of: base, named: "a", type: KnownType(name: "CD_Item", schema: nil, records: [base]))
    try edit.set(FieldInput(name: "text", text: text))
    let prepared = try edit.prepared(at: Timestamp(milliseconds: 0))
    #expect(Self.imported(base.applying(prepared.record), files: prepared.files) == text)
    #expect(prepared.record.approximateSize < 10_000)
  }

  @Test func coreDataTakesANewRecord() throws {
    #expect(Self.imported(try edit(nil, "text=Milk", others: [Self.item])) == "Milk")
  }
}

struct CommandGuardTests {
  @Test(arguments: [
    #"sh -c -- "echo {title}""#, #"bash -c -e "echo {title}""#,
    #"bash -eo pipefail -c "echo {title}""#,
    #"bash -co pipefail "echo {title}""#, #"timeout 5 /bin/dash -c "echo {title}""#, "bash {title}",
    #"busybox sh +x -c "echo {@name}""#, #"fish --command="echo {title}""#,
    #"python3.11 -I -c "print('{title}')""#,
    #"python3 --check-hash-based-pycs never -c "{title}""#, #"perl -ne "print '{title}'""#,
    #"node -p "'{title}'""#,
    #"awk "BEGIN { print {title} }""#, #"sed -n -e p -e "s/a/{title}/""#, #"env -S "echo {title}""#,
    "ssh localhost echo {title}", #"flock /tmp/l -c "echo {title}""#,
    #"sh -c '"$@"' sh bash -c {title}"#,
  ])
  func recordTextInAScriptIsRefused(command: String) {
    #expect(throws: ScriptRefusal.self) { try CommandTemplate(command, in: "/") }
  }

  @Test(arguments: [
    #"sh -c 'echo "$1"' sh {title}"#, "python3 -u notify.py -m {title}", "bash run.sh -c {title}",
    "awk -v text={title} 'BEGIN { print text }'", "jq -n --arg text {title} '$text'",
    "sh -c 'cat {@file}'",
    "env A=1 tool -S {title}", "perl -e 'print $ARGV[0]' -- {title}",
  ])
  func recordTextAsAnArgumentIsNot(command: String) throws {
    #expect(try CommandTemplate(command, in: "/").parameters.count > 1)
  }

  @Test(arguments: [
    ("sort {title}", "--output=x", false), ("sort {none}{title}", "-o", false),
    ("sort {title}.txt", "--", false),
    ("sort -- {title}", "--output=x", true), ("sort --key={title}", "-x", true),
    ("sort {title}", "-1.5", true),
    ("sort {title}", "- milk", true), (#"sh -c 'echo "$1"' sh {title}"#, "-x", true),
  ])
  func aValueIsNeverTakenForAnOption(command: String, title: String, isPassed: Bool) throws {
    let template = try CommandTemplate(command, in: "/")
    let values = Template.Values(record: .note("a", title: title), variables: [:])
    #expect(complaint { try template.arguments(values) }.contains("-- {title}") != isPassed)
  }

  @Test func anUnsafeCommandTurnsOffOnlyItself() throws {
    let read = try settings(
      account + """
        [subscription notes]
        record-type = Note
        initial = deliver
        on-change = bash -c -e "echo {title}"
        [action far]
        subscriptions = notes
        set = loc:location=300,400
        """)
    #expect(read.subscriptions.map(\.onChange) == [nil])
    #expect(read.actions.isEmpty)
    #expect(read.turnedOff.map(\.problem.key) == ["on-change", "set"])
  }
}
