import CloudKitModel
import Testing

struct PushTests {
  @Test(arguments: [
    (
      #"{"aps":{"alert":"Hi","badge":7,"sound":"default"},"ck":{"ce":2,"aux":{},"nid":"n","cid":"iCloud.a","ckuserid":"_u","qry":{"sid":"s","dbs":1,"fo":1,"zid":"Z","zoid":"_u","rid":"r"}}}"#,
      #"{"notificationType":"query","notificationID":"n","containerIdentifier":"iCloud.a","subscriptionID":"s","databaseScope":"private","alertBody":"Hi","badge":7,"soundName":"default","recordName":"r","zoneName":"Z","zoneOwner":"_u","reason":"created"}"#
    ),
    (
      #"{"aps":{"content-available":1},"ck":{"qry":{"dbs":2,"fo":2,"zoid":"_defaultOwner","af":{"t":"x","n":4}}}}"#,
      #"{"notificationType":"query","databaseScope":"public","contentAvailable":true,"reason":"updated","zoneOwner":"_defaultOwner","recordFields":{"t":"x","n":4}}"#
    ),
    (
      #"{"ck":{"qry":{"fo":3,"sid":"s","rid":"r"}}}"#,
      #"{"notificationType":"query","reason":"deleted","subscriptionID":"s","recordName":"r"}"#
    ),
    (
      #"{"ck":{"fet":{"dbs":1,"sid":"z","zid":"Z"}}}"#,
      #"{"notificationType":"recordZone","databaseScope":"private","subscriptionID":"z","zoneName":"Z"}"#
    ),
    (
      #"{"aps":{"alert":{"body":"B"},"category":"C"},"ck":{"met":{"dbs":3,"sid":"d"}}}"#,
      #"{"notificationType":"database","databaseScope":"shared","subscriptionID":"d","alertBody":"B","category":"C"}"#
    ),
    (#"{"ck":{"ce":2,"nid":"n"}}"#, #"{"notificationType":"unknown","notificationID":"n"}"#),
    (#"{"ck":{"p":null,"met":{},"qry":{}}}"#, #"{"notificationType":"query","isPruned":true}"#),
    (
      #"{"ck":{"p":0,"qry":{"fo":"3","dbs":"2"}}}"#,
      #"{"notificationType":"query","isPruned":true,"reason":"deleted","databaseScope":"public"}"#
    ),
    (
      #"{"aps":7,"ck":{"nid":1,"qry":{"zid":{"zoneName":"Z"},"rid":"r","fo":9,"dbs":4,"af":[]}}}"#,
      #"{"notificationType":"query","recordName":"r"}"#
    ),
    (
      #"{"aps":{"mutable-content":1,"alert":{"title":"T","subtitle":"S","loc-key":"K","loc-args":["a",2],"title-loc-key":"TK","title-loc-args":["b"],"subtitle-loc-key":"SK","subtitle-loc-args":["c"],"action-loc-key":"A","launch-image":"L","badge":3,"sound":"bell"}},"ck":{}}"#,
      #"{"notificationType":"unknown","mutableContent":true,"title":"T","subtitle":"S","alertLocalizationKey":"K","alertLocalizationArgs":["a","2"],"titleLocalizationKey":"TK","titleLocalizationArgs":["b"],"subtitleLocalizationKey":"SK","subtitleLocalizationArgs":["c"],"alertActionLocalizationKey":"A","alertLaunchImage":"L","badge":3,"soundName":"bell"}"#
    ),
  ])
  func everyShapeDecodesToWhatIsUsable(push: String, decoded: String) throws {
    var expected = try json(decoded)
    for flag in ["isPruned", "contentAvailable"] { expected[flag] = .bool(expected[flag].isTrue) }
    #expect(try PushNotification(parsing: Array(push.utf8)).json == expected)
  }

  @Test(arguments: [#"{"aps":{"alert":"hi"}}"#, #"{"ck":[]}"#, "[]", "4"])
  func aDictionaryWithoutCkIsNoPush(text: String) {
    #expect(throws: PushNotification.DecodingError.notCloudKit) {
      try PushNotification(parsing: Array(text.utf8))
    }
  }

  @Test func anOversizedPushIsRefusedByName() {
    #expect(
      complaint { try PushNotification(parsing: Array(repeating: 32, count: 65_537)) }.contains(
        "64 KiB"))
  }
}
