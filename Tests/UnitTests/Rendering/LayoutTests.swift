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

  @Test(arguments: [
    "apiKey", "password", "access_token", "clientSecret", "accessTokens", "authorization", "pwd",
    "jwt", "sessionCookie", "recoveryPhrase", "pinCode", "backup_codes", "apiKeys", "oldPasswords",
    "pass", "pw", "psk", "newpassword", "tokenValue", "totpSeed", "bearer", "auth",
    "securityAnswer", "cardNumber", "ssn", "sshKey", "wifiKey",
  ])
  func aSecretIsNeverShownByDefault(name: String) {
    let found = layout([name: "hunter two", "theme": "dark"])
    #expect(!((found.title ?? "") + found.secondLine).contains("hunter"))
    #expect(found.details.map(\.name) == [name])
  }

  @Test(arguments: [
    "maxTokens", "favoriteCookie", "phrase", "postCode", "sortKeys", "boardingPass",
    "hasPassword", "passwordChangedAt", "tokenCount",
  ])
  func aNameThatOnlySharesAWordWithASecretsIsNone(name: String) {
    #expect(!FieldValue.string("plain words").holdsSecret(named: name))
  }

  @Test(arguments: [#"{"token":"hunter"}"#, #"{"title":"Hi","users":[{"password":"hunter"}]}"#])
  func aSecretInsideJSONIsFoldedAwayAndItsEditIsOnlyNamed(payload: String) {
    let old = Record(name: "r", type: "T", fields: ["payload": .string(#"{"n":1}"#)])
    let new = Record(name: "r", type: "T", fields: ["payload": .string(payload)])
    #expect(RecordLayout(new).details.map(\.name) == ["payload"])
    #expect(Edit(from: old, to: new).summary == "payload: changed")
    #expect(Edit(from: new, to: old).summary == "payload: changed")
  }

  @Test(arguments: [
    ("groceries.", "Stars 3"), ("Groceries\nMilk", "Milk"),
    ("Groceries are due", "Groceries are due"),
  ])
  func theSecondLineDoesNotRepeatTheTitle(text: String, line: String) {
    let fields: [String: FieldValue] = [
      "title": .string("Groceries"), "text": .string(text), "stars": .int64(3),
    ]
    #expect(RecordLayout(Record(name: "r", type: "T", fields: fields)).secondLine == line)
  }

  @Test(arguments: [
    ("sessionId", "s@"), ("data", #"{"password":"@"#),
    ("data", #"[{"name":"password","value":"@"}]"#),
  ])
  func textThatIsForTheAppIsNotQuotedWhenItChanges(name: String, pattern: String) {
    let versions = ["one", "two"].map {
      Record(name: "r", type: "T", fields: [name: .string(pattern.replacing("@", with: $0))])
    }
    #expect(Edit(from: versions[0], to: versions[1]).summary == name + ": changed")
  }

  @Test func aRowShowsATickAndNoIdentifier() {
    let fields: [String: FieldValue] = [
      "CD_name": .string("Milk"), "CD_isDone": .int64(1),
      "CD_list": .string("0B7F4B0E-6E1B-4C55-9D36-1F0C6A2F7E11"),
    ]
    #expect(RecordLayout(Record(name: "r", type: "CD_Item", fields: fields)).secondLine == "✓ Done")
  }
}
