import CloudKitModel
import Platform

/// An app's localised strings, with which a push's keys become the text that a phone would show.
package struct AppStrings: Sendable {
  private static let fileLimit = 16 << 20

  private var table: [String: FormatString] = [:]

  package init() {}

  /// Reads a `.strings`, `.stringsdict` or `.xcstrings` file, or a folder with those or with `.lproj` folders.
  /// Each key takes the best of `languages` that has it.
  package init(contentsOf path: String, languages: [String] = Host.languages) throws {
    let tags = languages.flatMap(Self.appleTags) + ["base", "en"]
    var files = [path]
    if Files.status(of: path)?.isDirectory == true {
      let folders = Files.names(in: path).filter { $0.hasSuffix(".lproj") }
      let preferred = tags.flatMap { tag in folders.filter { Self.tag($0) == tag + ".lproj" } }
      files =
        (preferred.map { "\(path)/\($0)" } + [path]
        + (preferred.isEmpty ? folders.prefix(1).map { "\(path)/\($0)" } : []))
        .flatMap(Self.tables(in:))
      guard !files.isEmpty else {
        throw ValueError("\(path) holds no .strings or .xcstrings file. Name the app's own.")
      }
    }
    for file in files {
      let bytes = try Descriptor(reading: file).read(limit: Self.fileLimit, what: "a strings file")
      do {
        table.merge(try Self.entries(in: bytes, of: file, tags: tags)) { better, _ in better }
      } catch {
        throw ValueError("\(file): \(error)")
      }
    }
  }

  /// The phrase's text. A key that is not known shows as itself, followed by its arguments.
  package func text(of phrase: PushAlert.Phrase) -> String? {
    guard let key = phrase.key?.nonEmpty else { return phrase.text?.nonEmpty }
    let arguments = phrase.arguments ?? []
    if let format = table[key] { return format.filled(with: arguments) }
    if let text = phrase.text?.nonEmpty { return text }
    return key.contains("%") || arguments.isEmpty
      ? FormatString(key).filled(with: arguments) : "\(key): \(arguments.joined(separator: ", "))"
  }

  private static func entries(in bytes: [UInt8], of file: String, tags: [String]) throws -> [String:
    FormatString]
  {
    // Xcode compiles the tables of a built app to binary property lists, under the same names.
    if bytes.starts(with: "bplist".utf8) { return try entries(in: PropertyList(bytes)) }
    let text = try TextFile.decode(bytes)
    if file.hasSuffix(".xcstrings") { return try catalog(text, tags: tags) }
    if text.hasPrefix("<") { return try entries(in: PropertyList(bytes)) }
    return try StringsFile.parse(text).mapValues { FormatString($0) }
  }

  private static func entries(in list: PropertyList) -> [String: FormatString] {
    (list.json.object ?? [:]).compactMapValues(FormatString.init(listed:))
  }

  /// `Localizable` first, since iOS looks there, and plurals before the plain strings.
  private static func tables(in folder: String) -> [String] {
    let names = [".stringsdict", ".strings", ".xcstrings"].flatMap { ending in
      Files.names(in: folder).filter { $0.hasSuffix(ending) }
    }
    return (names.filter { $0.hasPrefix("Localizable.") }.nonEmpty ?? names).map {
      "\(folder)/\($0)"
    }
  }

  private static func catalog(_ text: String, tags: [String]) throws -> [String: FormatString] {
    let catalog = try JSON(parsing: text)
    guard let strings = catalog["strings"].object else {
      throw ValueError(#"there is no "strings" object"#)
    }
    let wanted = tags.dropLast(2) + [tag(catalog["sourceLanguage"].string ?? "en"), "en"]
    return strings.compactMapValues { entry in
      let units = Dictionary((entry["localizations"].object ?? [:]).map { (tag($0.key), $0.value) })
      { first, _ in first }
      return wanted.lazy.compactMap { units[$0] }.compactMap(FormatString.init(catalogued:)).first
    }
  }

  private static func tag(_ name: String) -> String { name.lowercased().replacing("_", with: "-") }

  /// Apple names Chinese by its script, where POSIX names the region, and older apps have `no` for Norwegian.
  private static func appleTags(_ language: String) -> [String] {
    let scripts = [
      "zh-cn": "zh-hans", "zh-sg": "zh-hans", "zh-tw": "zh-hant", "zh-hk": "zh-hant", "nb": "no",
      "nn": "no", "no": "nb",
    ]
    return [tag(language), scripts[tag(language)]].compactMap(\.self)
  }
}
