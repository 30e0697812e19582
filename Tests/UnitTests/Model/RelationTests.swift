import Agent
import AgentAPI
import CloudKitModel
import Testing

struct RelationTests {
  private static let uuid = "7C0F4B0E-6E1B-4C55-9D36-1F0C6A2F7E11"

  private func link(_ name: String, _ action: Reference.Action? = nil) -> FieldValue {
    .reference(Reference(recordName: name, action: action))
  }

  private func fields(to type: String, named name: String = "new", among records: Record...)
    -> [String: FieldValue]
  {
    let all = Relation.all(to: name, ofType: type, among: records, schema: nil)
    return Dictionary(uniqueKeysWithValues: all.map { ("\($0.recordType).\($0.field)", $0.value) })
  }

  @Test func aFieldThatNamesARecordOfTheTypeIsCopiedWithItsAction() {
    let note = Record(name: "a", type: "Note")
    let comment = Record(
      name: "c", type: "Comment", fields: ["by": link("ann"), "on": link("a", .deleteSelf)])
    let board = Record(
      name: "b", type: "Board", fields: ["pins": .list(.reference, [link("x"), link("a")])])
    #expect(
      fields(to: "Note", among: comment, board, note) == [
        "Comment.on": link("new", .deleteSelf), "Board.pins": .list(.reference, [link("new")]),
      ])
  }

  @Test func aFieldsNameCountsOnlyWhereNothingShowsWhatItNames() {
    let item = Record(
      name: "i", type: "Item", fields: ["owningList": link("w"), "notebook": link("n")])
    #expect(fields(to: "ShoppingList", among: item) == ["Item.owningList": link("new")])
    #expect(fields(to: "ShoppingList", among: item, Record(name: "w", type: "WishList")) == [:])
    #expect(fields(to: "Note", among: item) == [:])
  }

  @Test func coreDataLinksByText() {
    let item = Record(
      name: "i", type: "CD_Item",
      fields: ["CD_list": .string(Self.uuid), "CD_title": .string("Milk")])
    #expect(fields(to: "CD_List", among: item) == ["Item.list": .string("new")])
    #expect(fields(to: "CD_JobTitle", among: item) == [:])
  }

  @Test(arguments: [(FieldValue.int64(1), FieldValue.int64(7)), (.string("1"), .string("7"))])
  func sqliteDataLinksByItsForeignKey(key: FieldValue, expected: FieldValue) {
    var row = Record(
      name: "1:reminders", type: "reminders",
      fields: ["id": key, "isDone": key, "listID": key, SQLiteData.recordStamp: .int64(1)])
    row.parent = Reference(recordName: "1:lists")
    #expect(row.links.map(\.target) == ["1:lists"])
    #expect(fields(to: "lists", named: "7:lists", among: row) == ["reminders.listID": expected])
    #expect(fields(to: "tags", named: "7:tags", among: row) == [:])
  }

  @Test func aSchemaFileShowsATypeThatHasNoRecordsYet() throws {
    let schema = try ContainerSchema(
      parsing: "DEFINE SCHEMA RECORD TYPE Suggestion (owningWhistle REFERENCE, author REFERENCE);")
    #expect(
      Relation.all(to: "w", ofType: "Whistle", among: [], schema: schema) == [
        Relation(recordType: "Suggestion", field: "owningWhistle", value: link("w"))
      ])
  }
}
