import CloudKitModel
import Desktop
import Harness
import Testing

struct RecordPageTests {
  @Test func aSecretIsFoldedAwayAndAReferredRecordsIsLeftOut() async throws {
    let link = FieldValue.reference(Reference(recordName: "ann"))
    let record = Record.note("a", ["password": .string("hunter"), "owner": link])
    try await Desk.withItem(record) { _, item in
      var page = RecordPage(item: item, record: record, isStale: false)
      page.references["owner"] = Record(
        name: "ann", type: "User", fields: ["name": .string("Ann"), "apiKey": .string("k-123")])
      let markup = page.html.markup
      #expect(markup.contains(/<details>.*hunter.*<\/details>/))
      #expect(markup.contains("Ann") && !markup.contains("k-123"))
    }
  }
}
