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
    let tags = languages.flatMap(Self.appleTags)
    let isFolder = Files.status(of: path)?.isDirectory == true
    let files = isFolder ? Self.tables(under: path, tags: tags) : [path]
    guard !files.isEmpty else {
      throw ValueError("\(path) holds no .strings or .xcstrings file. Name the app's own.")
    }
    for file in files {
      let bytes = try Descriptor(reading: file).read(limit: Self.fileLimit, what: "a strings file")
      do {
        table.merge(try Self.entries(in: bytes, of: file, tags: tags)) { better, _ in better }
      } catch {
        throw ValueError("\(file): \(error)")
      }
    }
    // A recordLists that has only its source language may list keys and no text.
    guard !table.isEmpty || files.contains(where: Self.isCatalog) else {
      throw ValueError("\(path) holds no strings. Copy or export it again.")
    }
  }

  /// The phrase's text. A key that is not known shows as itself, followed by its arguments.
  package func text(of phrase: PushAlert.Phrase) -> String? {
    guard let key = phrase.key?.nonEmpty else {
      return phrase.text.flatMap { $0.trimmed.isEmpty ? nil : $0 }
    }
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
    if isCatalog(file) { return try recordLists(text, tags: tags) }
    if text.trimmed.hasPrefix("<") { return try entries(in: PropertyList(bytes)) }
    return try StringsFile.parse(text).mapValues { FormatString($0) }
  }

  private static func entries(in list: PropertyList) -> [String: FormatString] {
    (list.json.object ?? [:]).compactMapValues(FormatString.init(listed:))
  }

  private static func isCatalog(_ file: String) -> Bool {
    file.lowercased().hasSuffix(".xcstrings")
  }

  /// The tables of an app's folder, best first. With none of the wanted languages, any one will do.
  private static func tables(under path: String, tags: [String]) -> [String] {
    let languages = Files.names(in: path).filter { $0.lowercased().hasSuffix(".lproj") }
    let preferred = (tags + ["base", "en"]).flatMap { wanted in
      languages.filter { tag($0) == wanted + ".lproj" }
    }
    let fallback = preferred.isEmpty ? languages.prefix(1) : []
    let folders = preferred.map { "\(path)/\($0)" } + [path] + fallback.map { "\(path)/\($0)" }
    return folders.flatMap(tables(in:))
  }

  /// Only `Localizable` if it is there, since iOS looks there. Plurals come before plain strings.
  private static func tables(in folder: String) -> [String] {
    let names = [".stringsdict", ".strings", ".xcstrings"].flatMap { ending in
      Files.names(in: folder).filter { $0.lowercased().hasSuffix(ending) }
    }
    let localizable = names.filter { $0.lowercased().hasPrefix("localizable.") }
    return (localizable.nonEmpty ?? names).map { "\(folder)/\($0)" }
  }

  private static func recordLists(_ text: String, tags: [String]) throws -> [String: FormatString] {
    let recordLists = try JSON(parsing: text)
    guard let strings = recordLists["strings"].object else {
      throw ValueError(#"there is no "strings" object"#)
    }
    let wanted = tags + [tag(recordLists["sourceLanguage"].string ?? "en"), "en"]
    return strings.compactMapValues { entry in
      let localizations = (entry["localizations"].object ?? [:]).map { (tag($0.key), $0.value) }
      let units = Dictionary(localizations) { first, _ in first }
      return wanted.lazy.compactMap { units[$0] }.compactMap(FormatString.init(catalogued:)).first
    }
  }

  private static func tag(_ name: String) -> String { name.lowercased().replacing("_", with: "-") }

  /// Apple names Chinese by its script, where POSIX names the region, and older apps have `no` for Norwegian.
  private static func appleTags(_ language: String) -> [String] {
    let aliases = [
      "zh-cn": "zh-hans", "zh-sg": "zh-hans", "zh-tw": "zh-hant", "zh-hk": "zh-hant", "nb": "no",
      "nn": "no", "no": "nb",
    ]
    return [tag(language), aliases[tag(language)]].compactMap(\.self)
  }
}
