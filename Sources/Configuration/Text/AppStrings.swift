import CloudKitModel
import Platform

/// An app's localised strings, with which a push's keys become the text that a phone would show.
package struct AppStrings: Sendable {
  private static let fileLimit = 16 << 20

  private var table: [String: String] = [:]

  package init() {}

  /// Reads a `.strings` or `.xcstrings` file, or a folder with those or with `.lproj` folders.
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
      let text = try TextFile.read(file, limit: Self.fileLimit, what: "a strings file")
      do {
        let entries =
          try file.hasSuffix(".xcstrings")
          ? Self.catalog(text, tags: tags) : StringsFile.parse(text)
        table.merge(entries) { better, _ in better }
      } catch {
        throw ValueError("\(file): \(error)")
      }
    }
  }

  /// The phrase's text. A key that is not known shows as itself, followed by its arguments.
  package func text(of phrase: PushAlert.Phrase) -> String? {
    guard let key = phrase.key?.nonEmpty else { return phrase.text?.nonEmpty }
    let arguments = phrase.arguments ?? []
    if let format = table[key] { return Self.fill(format, with: arguments) }
    if let text = phrase.text?.nonEmpty { return text }
    return key.contains("%") || arguments.isEmpty
      ? Self.fill(key, with: arguments) : "\(key): \(arguments.joined(separator: ", "))"
  }

  /// Fills `%@`, `%1$@`, `%lld` and the like. Every argument is text, whatever the format says.
  private static func fill(_ format: String, with arguments: [String]) -> String {
    var (result, rest, next) = ("", format[...], 0)
    while let percent = rest.firstIndex(of: "%") {
      result += rest[..<percent]
      rest = rest[percent...].dropFirst()
      let options = rest.prefix { $0.isNumber || "$.lhqz".contains($0) }
      guard let conversion = rest.dropFirst(options.count).first, "@dDiuUfs".contains(conversion)
      else {
        result += "%"
        if rest.first == "%" { rest.removeFirst() }
        continue
      }
      let position = options.halves(around: "$").flatMap { Int($0.before) }
      let index = position.map { $0 - 1 } ?? next
      if position == nil { next += 1 }
      result += arguments.indices.contains(index) ? arguments[index] : ""
      rest = rest.dropFirst(options.count + 1)
    }
    return result + rest
  }

  /// `Localizable` first, since iOS looks there.
  private static func tables(in folder: String) -> [String] {
    let names = Files.names(in: folder).filter {
      $0.hasSuffix(".strings") || $0.hasSuffix(".xcstrings")
    }
    return (names.filter { $0.hasPrefix("Localizable.") }.nonEmpty ?? names).map {
      "\(folder)/\($0)"
    }
  }

  private static func catalog(_ text: String, tags: [String]) throws -> [String: String] {
    let catalog = try JSON(parsing: text)
    guard let strings = catalog["strings"].object else {
      throw ValueError(#"there is no "strings" object"#)
    }
    let wanted = tags.dropLast(2) + [tag(catalog["sourceLanguage"].string ?? "en"), "en"]
    return strings.compactMapValues { entry in
      let units = Dictionary((entry["localizations"].object ?? [:]).map { (tag($0.key), $0.value) })
      { first, _ in first }
      return wanted.lazy.compactMap { units[$0] }.compactMap { unit in
        [unit, unit["variations"]["plural"]["other"], unit["variations"]["device"]["other"]]
          .compactMap { $0["stringUnit"]["value"].string?.nonEmpty }.first
      }.first
    }
  }

  private static func tag(_ name: String) -> String { name.lowercased().replacing("_", with: "-") }

  /// Apple names Chinese by its script, where POSIX names the region.
  private static func appleTags(_ language: String) -> [String] {
    let scripts = ["zh-cn": "zh-hans", "zh-sg": "zh-hans", "zh-tw": "zh-hant", "zh-hk": "zh-hant"]
    return [tag(language), scripts[tag(language)]].compactMap(\.self)
  }
}
