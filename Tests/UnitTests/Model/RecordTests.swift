import CloudKitModel
import Testing

struct RecordTests {
  @Test func everyFieldTypeSurvivesARoundTrip() throws {
    let wire = try json(
      """
      {"recordName":"r","recordType":"T","recordChangeTag":"1a","zoneID":{"zoneName":"Z","ownerRecordName":"_u"},
       "created":{"timestamp":1700000000000,"userRecordName":"_u","deviceID":"2"},"share":{"recordName":"s"},
       "fields":{"s":{"value":"é","type":"STRING","isEncrypted":true},"i":{"value":9007199254740993,"type":"INT64"},
        "d":{"value":1.5,"type":"DOUBLE"},"t":{"value":1700000000123,"type":"TIMESTAMP"},"b":{"value":"AQI=","type":"BYTES"},
        "r":{"value":{"recordName":"p","action":"DELETE_SELF"},"type":"REFERENCE"},
        "l":{"value":{"latitude":1.5,"longitude":-2.5,"altitude":3},"type":"LOCATION"},
        "a":{"value":{"fileChecksum":"c","size":3,"downloadURL":"https://host.example/B/c/${f}?e=1"},"type":"ASSETID"},
        "list":{"value":[1,2],"type":"INT64_LIST"},"none":{"value":[],"type":"STRING_LIST"},
        "odd":{"value":"AA==","type":"ENCRYPTED_BYTES"}}}
      """)
    let record = try #require(Record(json: wire))
    #expect(record.json == wire)
    #expect(record["i"] == .int64(9_007_199_254_740_993))
    #expect(record["b"] == .bytes([1, 2]))
    #expect(record["none"] == .list(.string, []))
    #expect(record["a"]?.assets.first?.downloadURL == "https://host.example/B/c/asset?e=1")
  }

  @Test func oddValuesAreKeptAndQuotedNumbersAreRead() throws {
    #expect(FieldValue(json: try json(#"{"value":"12","type":"INT64"}"#)) == .int64(12))
    #expect(
      FieldValue(json: try json(#"{"value":1.5,"type":"TIMESTAMP"}"#))
        == .unrecognized(type: "TIMESTAMP", value: .number(1.5)))
    #expect(
      FieldValue(json: try json(#"{"value":9223372036854775807,"type":"TIMESTAMP"}"#)).type == nil)
  }

  @Test func coreDataRecordsReadAsTheDeveloperNamedThem() {
    let record = Record(
      name: "r", type: "CD_Item",
      fields: [
        "CD_entityName": .string("Task"), "CD_title": .string("x"), "CD_moveReceipt": .bytes([1]),
        "CD_notes": .string(""), "CD_notes_ckAsset": .string("stands for an asset"),
        "sqlitedata_icloud_userModificationTime_title": .int64(1),
      ])
    #expect(record.displayType == "Task")
    #expect(record.displayFields.map(\.name) == ["notes", "title"])
    #expect(record["title"] == .string("x"))
    #expect(["Item", "CD_Item", "Task"].allSatisfy(record.isOfType) && !record.isOfType("Other"))
  }

  @Test func errorsAreReadInEitherSpelling() throws {
    let error = CloudKitError(
      json: try json(
        #"{"extensionErrorCode":"X","retryAfter":1e300,"redirectUrl":"u","subscriptionId":"s"}"#))
    #expect(
      error?.code.rawValue == "X" && error?.redirectURL == "u" && error?.subscriptionID == "s")
    #expect(error?.retryAfter == .seconds(86_400))
    #expect(CloudKitError(json: try json(#"{"recordName":"r"}"#)) == nil)
  }

  @Test func aZoneWideZoneSubscriptionIsADatabaseSubscription() throws {
    #expect(
      Subscription(
        json: try json(#"{"subscriptionID":"s","subscriptionType":"zone","zoneWide":true}"#))?
        .trigger == .database)
  }

  @Test func oneBadValueDoesNotSpoilAReply() throws {
    let reply = try JSON(
      parsing: Array(#"{"a":"\ud800x\u0000","b":1e999,"c":"\ud83d\ude00","d":""#.utf8) + [0xFF]
        + Array(#""}"#.utf8))
    #expect(reply == ["a": "\u{FFFD}x\0", "b": "1e999", "c": "😀", "d": "\u{FFFD}"])
    #expect(JSON.string("\u{1B}[2J\u{9B}").serialized == #""\u001b[2J\u009b""#)
  }

  @Test(arguments: [
    (String(repeating: "[", count: 65), "nesting passes the limit of 64"),
    ("{\"a\":1,\n\"a\":2}", "line 2, column 4: the key \"a\" is repeated"),
    ("[1,]", "trailing comma"), ("// note\n{}", "a comment"), ("{“a”:1}", "straight double quotes"),
    ("", "the end of the text"),
  ])
  func badJSONNamesItsCause(text: String, cause: String) {
    #expect(complaint { try json(text) }.contains(cause))
  }

  @Test(arguments: [
    (#"{"type":"NUMBER_INT64","value":3}"#, FieldValue.int64(3)),
    (#"{"type":"NUMBER_DOUBLE","value":1.5}"#, .double(1.5)),
    (#"{"type":"UNKNOWN_LIST","value":[]}"#, .list(.string, [])),
  ])
  func applesOtherTypeNamesAreRead(field: String, value: FieldValue) throws {
    #expect(try FieldValue(json: json(field)) == value)
  }
}
