import CloudKitModel
import Configuration
import Credentials
import Harness
import Platform
import Testing

@testable import Diagnostics
@testable import Setup

struct MaskTests {
  /// Makes up words that occur nowhere by chance, and remembers them.
  struct Planter {
    var random: SeededGenerator
    var secrets: [String] = []
    var contents: [String] = []

    mutating func secret() -> String {
      secrets.append("S\(random.next())")
      return random.pick(["", "", "1__", "+/"]) + secrets[secrets.count - 1]
        + random.pick(["", "=="])
    }

    mutating func word() -> String {
      contents.append("C\(random.next())")
      return contents[contents.count - 1]
    }

    mutating func text() -> String {
      random.pick(["", "it's ", "“é ", "a\nb \"", "http://127.0.0.1/"]) + word()
        + random.pick(["", "' and", " 😀"])
    }

    mutating func number() -> Int64 {
      let value = Int64.random(in: 100_000_000_000..<999_999_999_999, using: &random)
      contents.append(String(value))
      return value
    }

    mutating func zone() -> JSON { ["zoneName": "Zone", "ownerRecordName": word()] }

    mutating func record() -> JSON {
      let values: [JSON] = [
        ["value": text(), "type": "STRING"], ["value": number(), "type": "INT64"],
        ["value": number(), "type": "TIMESTAMP"],
        ["value": [text(), text()], "type": "STRING_LIST"], ["value": word(), "type": "BYTES"],
        [
          "value": ["recordName": word(), "action": "NONE", "zoneID": zone()] as JSON,
          "type": "REFERENCE",
        ],
        ["value": ["latitude": number(), "timestamp": number()] as JSON, "type": "LOCATION"],
        [
          "value": [
            "downloadURL": "http://127.0.0.1/" + secret(), "fileChecksum": secret(),
            "wrappingKey": secret(), "size": 3,
          ] as JSON, "type": "ASSETID",
        ],
        ["value": ["type": text(), "reason": text()] as JSON, "type": "NEW"],
      ]
      // An app may name a field like any harmless key.
      let names = ["type", "reason", "uuid", "id", "text", "status", "fields", "value", "size"]
        .shuffled(using: &random)
      return [
        "recordName": word(), "recordType": "Note", "recordChangeTag": "t",
        "fields": Dictionary(uniqueKeysWithValues: zip(names, values)),
        "created": ["timestamp": 1, "userRecordName": word(), "deviceID": secret()] as JSON,
        "shortGUID": secret(), "aNewKey": ["inner": [secret()]],
      ]
    }

    mutating func push() -> JSON {
      let query: JSON = [
        "sid": "s", "rid": word(), "zoid": word(), "fo": 1,
        "af": ["type": text(), "n": number()] as JSON,
      ]
      let alert: JSON =
        random.pick([true, false])
        ? text().json : ["title": text(), "body": text(), "loc-key": word(), "loc-args": [text()]]
      return [
        "aps": ["alert": alert, "category": word(), "sound": word()] as JSON,
        "ck": ["ckuserid": word(), "qry": query] as JSON,
      ]
    }

    mutating func message(in topic: String) -> JSON {
      let button: JSON = [
        "action": "http", "label": text(), "url": "http://127.0.0.1/" + secret(),
        "headers": ["Authorization": secret(), "id": secret()], "body": secret(),
      ]
      return [
        "id": "m", "event": "message", "time": 1, "topic": topic, "title": text(),
        "message": text(), "tags": [word()],
        "click": "http://127.0.0.1/" + word(), "icon": "http://127.0.0.1/" + secret(),
        "actions": [button],
        "attachment": ["name": text(), "url": "http://127.0.0.1/file/" + secret()],
      ]
    }

    mutating func exchanges(topic: String) throws -> [(HTTPRequest, HTTPResponse)] {
      let server = try #require(WebAddress("http://127.0.0.1"))
      let token = secret()
      let value = text()
      let name = word()
      let filter: JSON = [
        "fieldName": "title", "comparator": "EQUALS", "fieldValue": ["value": value],
      ]
      let subscription: JSON = [
        "notificationInfo": ["alertBody": text(), "alertLocalizationKey": word()]
      ]
      let body: JSON = [
        "zoneID": zone(), "records": [record(), ["recordName": name]], "filterBy": [filter],
        "syncToken": secret(), "continuationMarker": secret(), "apnsToken": secret(),
        "subscription": subscription,
      ]
      let api = HTTPRequest(
        for: .api("records/query"), "POST",
        server.appending(
          "/database/1/iCloud.test/development/private/records/query",
          query: ["ckAPIToken": secret(), "ckWebAuthToken": token]),
        headers: [
          "x-apple-cloudkit-request-signaturev1": secret(),
          "x-apple-cloudkit-request-keyid": secret(), "x-gate": secret(),
        ], body: body.bytes)
      var page = HTTPResponse(
        json: [
          "records": [record()],
          "users": [
            [
              "userRecordName": word(), "nameComponents": ["givenName": text()],
              "emailAddress": secret(),
            ] as JSON
          ], "webcourierURL": "http://127.0.0.1/aps?tok=" + secret(),
        ] as JSON)
      page.headers.merge([
        "x-apple-cloudkit-web-auth-token": secret(), "set-cookie": secret(),
        "location": "http://127.0.0.1/" + secret(),
      ]) { $1 }
      let refusal: JSON = [
        "serverErrorCode": "BAD_REQUEST",
        "reason": "bad \(value) in \(name) for \(token) or \(token.percentEncoded)",
        "redirectURL": "http://127.0.0.1/" + secret(),
      ]
      let portal = HTTPResponse(
        headers: ["content-type": "text/html"],
        body: Array("<title>Back to \(api.url.text)</title>\(secret())".utf8))
      let stream = HTTPRequest(
        for: .ntfyPoll, "GET", server.appending("/\(topic)/json"),
        headers: ["authorization": "Bearer " + secret()])
      return [
        (api, page), (api, HTTPResponse(status: 400, json: refusal)), (api, portal),
        (api, HTTPResponse(body: page.body.dropLast(9))),
        (
          HTTPRequest(
            for: .courier, "GET", server.appending("/aps/" + secret(), query: ["tok": secret()])),
          HTTPResponse(json: push())
        ),
        (
          HTTPRequest(
            for: .download, "GET", server.appending("/" + secret(), query: ["s": secret()])),
          HTTPResponse(json: ["type": text()] as JSON)
        ),
        (
          HTTPRequest(
            for: .upload, "POST", server.appending("/" + secret()), body: Array(text().utf8)),
          HTTPResponse(json: ["singleFile": ["receipt": secret()]] as JSON)
        ),
        (
          stream,
          HTTPResponse(body: message(in: topic).bytes + [10] + message(in: topic).bytes + [10])
        ),
        (
          stream,
          HTTPResponse(
            status: 403, json: ["code": 40301, "error": "\(topic) is forbidden"] as JSON)
        ),
      ]
    }

    mutating func configuration(topic: String) -> String {
      """
      [agent]
      handler = show \(word()) {title}
      [account test]
      server = http://127.0.0.1
      container = iCloud.test
      environment = development
      api-token = \(secret())
      proxy = http://\(word()):\(word())@127.0.0.1:9
      [account other]
      type = ntfy
      server = http://127.0.0.1/\(word())
      [subscription notes]
      account = test
      record-type = Note
      predicate = title == '\(word())' AND n > \(number())
      title = \(word()) {title}
      alert-body = \(word())
      category = \(word())
      on-change = run --token=\(word())
      [subscription alerts]
      account = other
      topic = \(topic)
      predicate = message CONTAINS '\(word())'
      handler-url = http://127.0.0.1/\(word())
      [action go]
      subscriptions = notes
      label = \(word())
      ask = \(word())
      set = reply=\(word())
      """
    }
  }

  @Test(arguments: [Mask.Level.contents, .secrets])
  func nothingThatIsPlantedReachesAReportOrAMaskedRecording(level: Mask.Level) async throws {
    for seed: UInt64 in 0..<15 {
      try await Recording.run(hiding: level) { recording in
        var planter = Planter(random: SeededGenerator(seed: seed))
        let topic = planter.secret().filter { $0.isLetter || $0.isNumber }
        let file = planter.configuration(topic: topic)
        recording.log.mask.add(wordsOf: try settings(file))
        for (request, response) in try planter.exchanges(topic: topic) {
          try await recording.exchange(request, response)
        }
        recording.log.record(
          Event(
            .push(.init(subscription: "notes", recordName: planter.word())), "created",
            account: "test"))
        Log.warning("could not open “\(planter.text())”")
        var outlets = [try recording.text()] + recording.log.events(hiding: level).map(\.line)
        for text in [file, file + "\nmisspelt = " + planter.secret()] {
          outlets += try INIDocument(text, path: "/config.ini").masked(by: &recording.log.mask)
        }
        let planted = planter.secrets + (level == .contents ? planter.contents : [])
        let all = outlets.joined(separator: "\n")
        let leaks = planted.compactMap { word in
          all.firstRange(of: word).map { all[..<$0.upperBound].suffix(90) }
        }
        #expect(leaks.isEmpty, "seed \(seed)")
        #expect(try recording.entries().count == 9)
        #expect(planter.contents.contains(where: outlets[0].contains) == (level == .secrets))
      }
    }
  }

  @Test func aMaskedRecordKeepsItsTypesAndShape() throws {
    let fields: [String: FieldValue] = [
      "n": .int64(7), "x": .double(2.5), "tags": .list(.string, [.string("a"), .string("b")]),
    ]
    let masked = try #require(
      Record(json: Mask().apply(to: Record.note("a", fields).json, hiding: .contents)))
    #expect(
      masked.fields.mapValues(\.typeName) == Record.note("a", fields).fields.mapValues(\.typeName))
    #expect(masked["tags"]?.members.count == 2)
    #expect(masked.type == "Note")
  }
}
