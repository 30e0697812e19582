import CloudKitModel
import Configuration
import FoundationEssentials
import Platform
import Rendering
import Testing

struct AppStringsTests {
  func text(
    _ files: [String: [UInt8]], languages: [String], key: String = "K",
    arguments: [String] = ["one", "%@"]
  ) throws -> String? {
    let folder = try Files.makeTemporaryDirectory(prefix: "ckbell-strings")
    defer { try? Files.remove(folder) }
    for (name, bytes) in files { try Files.write(bytes, to: "\(folder)/\(name)") }
    let alert = PushAlert(aps: ["alert": ["loc-key": key, "loc-args": arguments] as JSON])
    return try AppStrings(contentsOf: folder, languages: languages).text(of: alert.body)
  }

  @Test func eachKeyTakesTheUsersBestLanguage() throws {
    let files = [
      "en.lproj/Localizable.strings": Array(
        "/* c */ \"K\" = \"%@ and %@, 5%%\";\n// d\nONLY = \"\\\"English\\\"\\U00e9\";".utf8),
      "de.lproj/Localizable.strings": SettingsTests.utf16(
        "\u{FEFF}\"K\" = \"%2$@ für %1$@\";\r\n", bigEndian: false),
    ]
    #expect(try text(files, languages: ["de_AT", "de", "C"]) == "%@ für one")
    #expect(try text(files, languages: ["fr"]) == "one and %@, 5%")
    #expect(try text(files, languages: ["de"], key: "ONLY") == "\"English\"é")
    #expect(try text(files, languages: ["de"], key: "UNKNOWN") == "UNKNOWN: one, %@")
  }

  @Test func aCatalogIsReadWithItsSourceLanguageAsFallback() throws {
    let catalog = """
      {"sourceLanguage":"fr","strings":{"K":{"localizations":{"fr":{"stringUnit":{"value":"Voici %@"}},
        "zh-Hans":{"variations":{"plural":{"other":{"stringUnit":{"value":"%lld 个"}}}}}}}}}
      """
    #expect(
      try text(["Localizable.xcstrings": Array(catalog.utf8)], languages: ["zh_CN", "zh"])
        == "one 个")
    #expect(
      try text(["Localizable.xcstrings": Array(catalog.utf8)], languages: ["C"]) == "Voici one")
  }

  @Test func aBuiltAppsTableIsRead() throws {
    let encoder = PropertyListEncoder()
    encoder.outputFormat = .binary
    let files = [
      "no.lproj/Localizable.strings": Array(try encoder.encode(["K": "Hei på %@"])),
      "en.lproj/Localizable.strings": Array("K = Hello;".utf8),
    ]
    #expect(try text(files, languages: ["nb_NO", "nb"]) == "Hei på one")
  }

  @Test(arguments: [("1", "1 seat"), ("3", "3 seats")])
  func aPluralTakesTheFormOfItsNumber(number: String, seats: String) throws {
    func forms(_ mark: String) -> String {
      #""variations":{"plural":{"one":{"stringUnit":{"value":"\#(mark) seat"}},"other":{"stringUnit":{"value":"\#(mark) seats"}}}}"#
    }
    let catalog = """
      {"strings":{"WHOLE":{"localizations":{"en":{\(forms("%lld"))}}},"K":{"localizations":{"en":{
      "stringUnit":{"value":"%1$@ booked %#@n@"},"substitutions":{"n":{"argNum":2,\(forms("%arg"))}}}}}}}
      """
    let dictionary = """
      <?xml version="1.0" encoding="UTF-8"?><plist version="1.0"><dict><key>K</key><dict>
      <key>NSStringLocalizedFormatKey</key><string>%@ booked %#@n@</string>
      <key>n</key><dict><key>one</key><string>%d seat</string><key>other</key><string>%d seats</string></dict>
      </dict></dict></plist>
      """
    for (name, content) in [
      ("Localizable.xcstrings", catalog), ("Localizable.stringsdict", dictionary),
    ] {
      #expect(
        try text([name: Array(content.utf8)], languages: ["en"], arguments: ["A club", number])
          == "A club booked " + seats)
    }
    #expect(
      try text(
        ["a.xcstrings": Array(catalog.utf8)], languages: ["en"], key: "WHOLE", arguments: [number])
        == seats)
  }

  @Test func aPushIsReadAsXcodePrintsIt() throws {
    let printed =
      "[AnyHashable(\"ck\"): {\n qry = {\n fo = 2;\n rid = 17;\n };\n}, AnyHashable(\"aps\"): {\n badge = 3;\n}]\n"
    #expect(
      try JSON(printedPush: printed)
        == json(#"{"ck":{"qry":{"fo":2,"rid":"17"}},"aps":{"badge":3}}"#))
  }

  @Test func theLastValueOfARepeatedKeyWins() throws {
    #expect(try StringsFile.parse("\"a\" = \"1\";\n\"a\" = \"2\";") == ["a": "2"])
  }

  @Test(arguments: [
    ("\"a\" = \"1\"", "semicolon"),
    ("\n“a” = “b”;", "line 2: expected text in straight double quotes"), ("/* a", "never closed"),
  ])
  func aBrokenFileNamesItsLine(text: String, cause: String) {
    #expect(complaint { try StringsFile.parse(text) }.contains(cause))
  }
}
