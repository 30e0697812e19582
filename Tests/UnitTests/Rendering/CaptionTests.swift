import CloudKitModel
import Harness
import Inbox
import Platform
import Rendering
import Testing

struct CaptionTests {
  typealias Fields = [String: FieldValue]

  struct Shape: Sendable, CustomTestStringConvertible {
    let type: String
    let fields: Fields
    let edit: Fields
    let created: String
    let edited: String

    var testDescription: String { type }

    func record(_ fields: Fields) -> Record {
      guard type.hasPrefix("CD_") else { return Record(name: "r", type: type, fields: fields) }
      var prefixed = Dictionary(uniqueKeysWithValues: fields.map { ("CD_" + $0, $1) })
      prefixed["CD_entityName"] = .string(CoreData.plain(type))
      return Record(name: "r", type: type, fields: prefixed)
    }
  }

  static let zone = "[subscription all]\nkind = zone\nzone = Zone\n"
  static let id = FieldValue.string("6F9619FF-8B86-D011-B42D-00C04FC964FF")
  static let then = FieldValue.timestamp(Timestamp(milliseconds: 1_800_000_000_000))
  static let later = FieldValue.timestamp(Timestamp(milliseconds: 1_800_000_600_000))

  static let shapes: [Shape] = [
    Shape(
      type: "CD_Item",
      fields: [
        "createdAt": then, "id": id, "isPurchased": .int64(0), "productName": .string("Olive oil"),
      ],
      edit: ["isPurchased": .int64(1)], created: "Olive oil",
      edited: "Olive oil\nisPurchased: no → yes"),
    Shape(
      type: "CD_Task",
      fields: [
        "completed": .int64(0), "list": id, "modifiedAt": then, "notes": .string("Before noon"),
        "sortOrder": .int64(4), "title": .string("Call the vet"),
      ],
      edit: ["completed": .int64(1), "modifiedAt": later, "sortOrder": .int64(9)],
      created: "Call the vet",
      edited: "Call the vet\ncompleted: no → yes"),
    Shape(
      type: "CD_Entry",
      fields: [
        "content": .string("We walked along the river to the old mill, and it rained."),
        "date": then, "mood": .string("calm"), "title": .string(""),
      ],
      edit: ["content": .string("We walked along the river to the old mill, and it cleared up.")],
      created: "We walked along the river to the old mill, and it rained.",
      edited:
        "We walked along the river to the old mill, and it cleared up.\ncontent: …rained. → …cleared up."
    ),
    Shape(
      type: "CD_Weighing",
      fields: ["date": then, "id": id, "kilograms": .double(Double(Float(72.3)))],
      edit: ["kilograms": .double(Double(Float(71.9)))], created: "kilograms: 72.3",
      edited: "kilograms: 71.9\nkilograms: 72.3 → 71.9"),
    Shape(
      type: "CD_Recipe",
      fields: [
        "colorHex": .string("#FF8800"), "iconName": .string("fork.knife"),
        "ingredients": .bytes(Array(#"["rice"]"#.utf8)), "name": .string("Risotto"),
      ],
      edit: ["ingredients": .bytes(Array(#"["rice","pear"]"#.utf8))], created: "Risotto",
      edited: "Risotto\ningredients: rice → rice, pear"),
    Shape(
      type: "Expense",
      fields: [
        "amount": .double(12.5), "category": .string("Food"), "currency": .string("EUR"),
        "merchant": .string("Corner bakery"),
      ],
      edit: ["amount": .double(13.1 + 0.2)], created: "Corner bakery",
      edited: "Corner bakery\namount: 12.5 → 13.3"),
    Shape(
      type: "ChatMessage",
      fields: [
        "conversationID": .string("general"), "senderName": .string("Ann"), "sentAt": then,
        "text": .string("Lunch at 1?"),
      ],
      edit: ["text": .string("Lunch at 2?")], created: "Ann: Lunch at 1?",
      edited: "Ann: Lunch at 2?\ntext: Lunch at 1? → Lunch at 2?"),
    Shape(
      type: "Photo",
      fields: [
        "caption": .string("Sunset at Sagres"), "fileName": .string("IMG_0042.HEIC"),
        "thumbnail": .bytes([255, 216, 1]), "width": .int64(4032),
      ],
      edit: ["thumbnail": .bytes([255, 216, 2])], created: "Sunset at Sagres",
      edited: "Sunset at Sagres\nthumbnail: changed"),
    Shape(
      type: "Feedback",
      fields: [
        "appVersion": .string("2.1"), "deviceModel": .string("iPhone15,2"),
        "message": .string("It crashes"), "status": .string("open"),
      ],
      edit: ["status": .string("fixed"), "reply": .string("Thanks")], created: "It crashes",
      edited: "It crashes\nreply: none → Thanks; status: open → fixed"),
    Shape(
      type: "Contact",
      fields: [
        "email": .string("ann@example.org"), "firstName": .string("Ann"),
        "lastName": .string("Lee"), "isFavourite": .int64(1),
      ],
      edit: ["isFavourite": .int64(0)], created: "Ann Lee", edited: "Ann Lee\nisFavourite: yes → no"
    ),
  ]

  @Test(arguments: shapes) func theDefaultBannerSaysWhatARecordIsAndWhatChanged(shape: Shape)
    async throws
  {
    try await World.run { world in
      try await world.start(Self.zone)
      try await world.save(shape.record(shape.fields))
      try await world.save(shape.record(shape.edit))
      let type = CoreData.plain(shape.type)
      #expect(try world.items().map(\.title) == ["New \(type)", "\(type) updated"])
      #expect(try world.items().map(\.body) == [shape.created, shape.edited])
      #expect(try world.items().first?.hints.about == shape.created)
    }
  }

  @Test(
    arguments: [
      (
        [
          "amount": .int64(3), "archived": .int64(0), "attempts": .int64(1),
          "note": .string("Ring twice"),
        ], "Ring twice"
      ),
      (["a": .string(""), "b": .string(""), "c": .string(""), "d": .string("Text")], "Text"),
      (["title": .string(" "), "body": .string("Text")], "Text"),
      (["name": id, "x": .string("Text")], "Text"),
      (
        [
          "a": .string("2030-01-02T03:04:05Z"), "b": .string("a1b2c3d4e5f6g7"), "c": .string("Tea"),
        ], "Tea"
      ),
      (["title": .string("1984"), "author": .string("George Orwell")], "1984"),
      (["text": .string("\u{1B}[31mred\u{1B}[0m\nline")], "red line"),
      (
        ["status": .string("open"), "votes": .int64(2), "isNew": .int64(1)],
        "status: open, votes: 2"
      ),
      (["id": id, "sortOrder": .int64(1)], nil),
    ] as [(Fields, String?)])
  func theHeadlineIsWhatCanBeRead(fields: Fields, line: String?) {
    #expect(Headline.line(about: Record(name: "r", type: "T", fields: fields)) == line)
  }

  @Test func anEditOfIgnoredFieldsAloneMakesNoItem() async throws {
    try await World.run { world in
      try await world.save(["a"], ["sortOrder": .int64(1), "n": .int64(1)])
      try await world.start(
        Self.zone + "fires-on = update\nignore-fields = sortOrder\nbody = {@changes}\n")
      try await world.save(["a"], ["sortOrder": .int64(2)])
      try await world.save(["a"], ["sortOrder": .int64(3), "n": .int64(2)])
      #expect(try world.items().map(\.body) == ["n: 1 → 2"])
    }
  }

  @Test func anIgnoredFieldThatMakesARecordMatchIsNews() async throws {
    try await World.run { world in
      try await world.start(
        Self.zone + "record-type = Note\npredicate = n == 2\nignore-fields = n\n")
      try await world.save(["a"], ["n": .int64(1)])
      try await world.save(["a"], ["n": .int64(2)])
      #expect(try world.events() == ["updated a"])
    }
  }

  @Test func theFirstEditOfAnOldRecordKnowsTheVersionBefore() async throws {
    try await World.run { world in
      try await world.save(["a"], ["n": .int64(1)])
      try await world.start(Self.zone)
      let saved = try #require(await world.save(.note("a", ["n": .int64(2), "new": .int64(3)])))
      let previous = try world.items().first?.previous(from: saved)
      #expect(previous?.fields == ["title": .string("a"), "n": .int64(1)])
    }
  }

  @Test func theUsersOwnChangeIsByYou() async throws {
    try await World.run { world in
      try await world.start(Self.zone + "title = By {@user}\n")
      try await world.save(["a"])
      #expect(try world.items().map(\.title) == ["By you"])
    }
  }

  @Test func aParticipantsChangeHasTheirName() async throws {
    try await World.run { world in
      try await world.start(Self.zone + "title = By {@user}\n")
      world.network = { [cloud = world.cloud] request in
        if String(decoding: request.body, as: UTF8.self).contains("cloudkit.zoneshare") {
          let identity: JSON = [
            "userRecordName": "_ann",
            "nameComponents": ["givenName": "Ann", "familyName": "Lee"] as JSON,
          ]
          let share: JSON = [
            "recordName": "cloudkit.zoneshare", "recordType": "cloudkit.share",
            "participants": [["userIdentity": identity] as JSON],
          ]
          return HTTPResponse(status: 200, headers: [:], body: (["records": [share]] as JSON).bytes)
        }
        guard request.url.path.hasSuffix("changes/zone") else { return nil }
        var response = await cloud.respond(to: request)
        let text = String(decoding: response.body, as: UTF8.self)
        response.body = Array(
          text.replacing(#""userRecordName":""#, with: #""userRecordName":"_ann","was":""#).utf8)
        return response
      }
      try await world.save(["a"])
      #expect(try world.items().map(\.title) == ["By Ann Lee"])
    }
  }
}
