import CloudKitModel
import Platform

/// The programs, installed with their catalogues, in a locale of the sandbox's own.
extension Sandbox {
  /// The catalogue of the locale that is spoken.
  package var catalogue: String {
    "\(root)/prefix/share/locale/\(environment["LANG"]?.prefix(2) ?? "")/LC_MESSAGES/ckbell.mo"
  }

  /// - Parameter locale: Such as `de_DE`. `he_IL` gets a pseudo-translation, in Hebrew letters.
  package func speak(_ locale: String) async throws {
    let prefix = root + "/prefix"
    try Files.makeDirectory(prefix + "/bin")
    if !binary.hasPrefix(prefix) {
      try await execute(["cp"] + [binary, windowBinary].filter(Files.exists) + [prefix + "/bin"])
    }
    binary = prefix + "/bin/ckbell"
    try await execute([repository + "/scripts/compile-translations", prefix])
    try await use(locale: locale)
    guard locale == "he_IL" else { return }
    try Files.makeDirectory(Files.parent(of: catalogue))
    try await execute([
      "/usr/bin/python3", repository + "/Tests/Fixtures/pseudo-translate.py",
      repository + "/po/ckbell.pot", catalogue,
    ])
  }

  package func use(locale: String) async throws {
    try await execute(["localedef", "-i", locale, "-f", "UTF-8", "\(root)/\(locale).UTF-8"])
    environment["LOCPATH"] = root
    environment["LANG"] = locale + ".UTF-8"
    environment["LC_ALL"] = locale + ".UTF-8"
  }

  private func translations() async throws -> [String: JSON] {
    let script =
      "import gettext,json,sys; print(json.dumps({k: v for k, v in gettext.GNUTranslations(open(sys.argv[1], 'rb'))._catalog.items() if type(k) is str}))"
    return try await execute(["/usr/bin/python3", "-c", script, catalogue]).objects.first?.object
      ?? [:]
  }

  package func translation(of english: String) async throws -> String {
    guard let text = try await translations()[english]?.string else {
      throw HarnessError("\(english) is not translated")
    }
    return text
  }

  /// The English texts whose translations differ.
  package func translatedWords() async throws -> Set<String> {
    Set(try await translations().filter { $0.key != $0.value.string && !$0.key.isEmpty }.keys)
  }
}
