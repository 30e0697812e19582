import CloudKitModel
import Harness
import Platform
import Testing

struct TranslationTests {
  private let untitled = "[subscription notes]\nzone = Zone\nrecord-type = Note\n"

  @Test(arguments: [
    ("de_DE", "Neu: Note"), ("es_ES", "Nuevo: Note"), ("ja_JP", "新しい Note"), ("fr_FR", "New Note"),
  ])
  func aDefaultTitleIsTranslatedOnTheBannerAndNowhereElse(locale: String, title: String)
    async throws
  {
    try await Sandbox.run(on: "dunst") { s in
      try await s.speak(locale)
      try await s.setUp(untitled)
      try await s.save(["a"])
      try await s.banner(title)
      #expect(try await s.history()[each: "title"] == ["New Note"])
      let refused = try await s.tryCkbell("record", "save", "Note", "photo:asset=\(s.root)/absent")
      #expect(refused.errors.contains("No such file or directory"))
    }
  }

  enum Damage: CaseIterable {
    case empty, cutShort, scrambled, wrongPlaceholder, unknownLocale
  }

  @Test(arguments: Damage.allCases)
  func aBadCatalogueGivesEnglish(damage: Damage) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.speak("de_DE")
      var bytes = try Files.read(s.catalogue)
      switch damage {
      case .empty: bytes = []
      case .cutShort: bytes.removeLast(bytes.count * 2 / 3)
      case .scrambled: bytes.replaceSubrange(28..<4000, with: repeatElement(0x7F, count: 3972))
      case .wrongPlaceholder:
        bytes.replace(Array("Neu: {type}".utf8), with: Array("Neu: {typ%s".utf8))
      case .unknownLocale: s.environment["LC_ALL"] = "de_XX.UTF-8"
      }
      try Files.write(bytes, to: s.catalogue)
      try await s.setUp(untitled)
      try await s.save(["a"])
      try await s.banner("New Note")
    }
  }
}
