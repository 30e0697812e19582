import CloudKitModel
import Configuration
import Platform
import Testing

struct AppStringsTests {
  func text(_ files: [String: [UInt8]], languages: [String], key: String = "K") throws -> String? {
    let folder = try Files.makeTemporaryDirectory(prefix: "ckbell-strings")
    defer { try? Files.remove(folder) }
    for (name, bytes) in files { try Files.write(bytes, to: "\(folder)/\(name)") }
    let alert = PushAlert(aps: ["alert": ["loc-key": key, "loc-args": ["one", "%@"]] as JSON])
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
