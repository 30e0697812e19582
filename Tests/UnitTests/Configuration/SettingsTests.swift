import CloudKitModel
import Platform
import Testing

@testable import Configuration

struct SettingsTests {
  static let clean =
    account
    + "[subscription s]\nrecord-type = Note\npredicate = city == 'York'\nsilent = true\nfires-on = create,delete\ntitle = In {city}\nsound = \(Host.home)/a.oga\n"

  static func utf16(_ text: String, bigEndian: Bool) -> [UInt8] {
    text.utf16.map { bigEndian ? $0.byteSwapped : $0 }.flatMap {
      [UInt8($0 & 255), UInt8($0 >> 8)]
    }
  }

  @Test(arguments: [
    Array(("\u{FEFF}" + clean).utf8), Array(clean.replacing("\n", with: "\r\n").utf8),
    Array(clean.replacing("\n", with: "\r").utf8),
    utf16("\u{FEFF}" + clean, bigEndian: false), utf16("\u{FEFF}" + clean, bigEndian: true),
    Array(
      clean.replacing(
        "[subscription s]", with: " [ Subscription  \"s\" ] \n; a comment\n  # another"
      ).utf8),
    Array(
      clean.replacing("record-type = ", with: "\tRecord_Type=  ").replacing(
        "development", with: "Development"
      ).utf8),
    Array(
      clean.replacing("In {city}", with: "\"In {city}\"").replacing(
        "iCloud.test", with: "'iCloud.test'"
      ).utf8),
    Array(
      clean.replacing("true", with: "Yes").replacing("create,delete", with: "Create , DELETE").utf8),
    Array(clean.replacing(Host.home + "/a", with: "~/a").replacing("'York'", with: "‘York’").utf8),
    Array(
      clean.replacing("city == 'York'", with: "\"city == 'York'\"").replacing(
        " = ", with: "\u{A0}= "
      ).utf8),
  ])
  func aFileAsPeopleWriteItReadsLikeACleanOne(bytes: [UInt8]) throws {
    #expect(try settings(TextFile.decode(bytes)) == settings(Self.clean))
  }

  @Test(arguments: [
    (
      "[subscription s]\nrecord-typ = N",
      "config.ini:7: [subscription s] record-typ: There is no such key here. Did you mean record-type?"
    ),
    ("burst = 3", "It belongs under [agent]"),
    ("container = x", "config.ini:6: [account test] container: This key is also on line 3"),
    ("[Account TEST]", "also on line 1"), ("[subscripton s]", "Did you mean subscription?"),
    ("hunter2", "config.ini:6: This line is neither"),
    (
      "[subscription s]\nrecord-type = N\npredicate = a == 1 OR",
      ":8: [subscription s] predicate: at position"
    ),
    ("[subscription s]", "record-type: This key is required"),
    ("poll-interval = 60", "such as 30s"),
    ("[subscription s]\nrecord-type = N\nsilent = true ; shh", "Comments get lines of their own"),
    ("[subscription s]\nrecord-type = N\nzone = Z # mine", "Comments get lines of their own"),
    ("[subscription s]\nkind = zone\ndatabase = public", "only query subscriptions"),
    ("[subscription s]\nrecord-type = N\ndatabase = shared", "kind = database"),
    ("[subscription s]\naccount = other", "Name one of: test"),
    ("[agent]\nhandler = {program}", "cannot choose the program"),
    ("[agent]\nhandler = a | b", "No shell runs this"),
    ("[agent]\nhandler = a {@nme}", "Did you mean name?"),
    ("[agent]\nhandler-url = {link}", "fixed scheme"),
    ("[agent]\nin-background = loud", "alert,sound,badge"),
    ("key-id = k", "not both"), ("[account n]\ntype = ntfy", "server: This key is required"),
    ("[account n]\ntype = ntfy\nserver = http://ntfy.example", "allow-http = true"),
  ])
  func aMistakeNamesItsPlaceAndRemedy(addition: String, message: String) {
    let complaint = complaint { try settings(account + addition) }
    #expect(complaint.contains(message) && !complaint.contains("hunter2"), "\(complaint)")
  }

  @Test func anotherEncodingIsNamedWithItsLine() {
    #expect(
      complaint { try TextFile.decode(Array("a\nb".utf8) + [0xE9]) }.contains(
        "line 2 is in an encoding other than UTF-8"))
  }

  @Test func anEditKeepsCommentsAndLayout() throws {
    let original = "# top\n[subscription a]\n  ; why\nzone=Z\ntitle = old\n\n# next\n[agent]\n"
    let document = try INIDocument(original, path: "x")
    let edited = try document.setting(
      [("title", "new"), ("body", "b"), ("zone", "")], in: .subscription, "A")
    #expect(
      edited.text == "# top\n[subscription a]\n  ; why\ntitle = new\nbody = b\n\n# next\n[agent]\n")
    let added = try document.setting([("zone", "Y")], in: .subscription, "b")
    #expect(try added.removing(#require(added.section(.subscription, "b"))).text == original)
    #expect(
      complaint { try document.setting([("title", "a\nhandler = x")], in: .subscription, "a") }
        .contains("one line"))
  }

  @Test func templatesFillOnceAndEncodeForURLs() throws {
    let record = Record(
      name: "r", type: "T",
      fields: ["CD_a": .string("{b} &/"), "b": .double(2), "up": .string("..")])
    let values = Template.Values(record: record, variables: [.name: "r", .file: "/a b/c.json"])
    #expect(
      try Template(#"{a}|{b}|{none}|{@name}|{{b}}|{"k": 1}"#).text(values)
        == #"{b} &/|2||r|{b}|{"k": 1}"#)
    #expect(
      try Template("https://h.example/{up}/?q={a}").url(values)
        == "https://h.example/__/?q=%7Bb%7D%20%26%2F")
    #expect(try Template("file://{@file}").url(values) == "file:///a%20b/c.json")
  }

  @Test func textInAnEncodingThatIsNotStatedIsRefusedWithTheRemedy() {
    #expect(
      complaint { try TextFile.decode(Self.utf16(Self.clean, bigEndian: false)) }.contains(
        "Save the file as UTF-8"))
  }

  @Test(arguments: ["title = {@input}", "body = {@now}", "handler = echo {@input}"])
  func aVariableThatWouldAlwaysBeEmptyIsRefused(line: String) {
    #expect(
      complaint { try settings(account + "[subscription s]\nrecord-type = T\n" + line) }.contains(
        "action"))
  }
}
