import CloudKitModel
import Rendering
import Testing

struct LayoutTests {
  private func layout(_ fields: [String: String]) -> RecordLayout {
    RecordLayout(Record(name: "r", type: "T", fields: fields.mapValues(FieldValue.string)))
  }

  @Test func theTitleIsFoundInsideJSONAsTextOrBytes() {
    let payload = #"{"title":"Ship the release?"}"#
    for value in [FieldValue.string(payload), .bytes(Array(payload.utf8))] {
      let record = Record(
        name: "r", type: "Card", fields: ["payload": value, "cardType": .string("question")])
      #expect(RecordLayout(record).title == "Ship the release?")
    }
  }

  @Test func whatNamesTheThingIsItsTitle() {
    #expect(
      layout(["address": "12 Orchard Lane", "comment": "Nice garden, small kitchen"]).title
        == "12 Orchard Lane")
    #expect(
      layout(["subject": "Hi", "text": "It broke", "email": "a@example.org"]).secondLine
        == "It broke")
  }

  @Test(arguments: ["apiKey", "password", "access_token", "clientSecret"])
  func aSecretIsNeverShownByDefault(name: String) {
    let found = layout([name: "hunter two", "theme": "dark"])
    #expect(!((found.title ?? "") + found.secondLine).contains("hunter"))
    #expect(found.details.map(\.name) == [name])
  }

  @Test func aRowShowsATickAndNoIdentifier() {
    let fields: [String: FieldValue] = [
      "CD_name": .string("Milk"), "CD_isDone": .int64(1),
      "CD_list": .string("0B7F4B0E-6E1B-4C55-9D36-1F0C6A2F7E11"),
    ]
    #expect(RecordLayout(Record(name: "r", type: "CD_Item", fields: fields)).secondLine == "✓ Done")
  }
}
