import CloudKitModel

extension Asset {
  private static let textExtensions: Set<String> = [
    "txt", "text", "log", "csv", "tsv", "md", "json", "jsonl", "ndjson", "yaml", "yml", "toml",
    "ini", "conf",
    "ics", "vcf", "diff", "patch", "srt", "vtt", "gpx", "geojson", "sql",
  ]
  /// By the extension that the content earns: the others that no desktop runs or hands to a browser.
  private static let harmlessExtensions: [String: Set<String>] = [
    "txt": textExtensions, "jpg": ["jpeg"], "heic": ["heif", "avif"], "mp4": ["m4v", "m4a", "mov"],
    "mov": ["mp4"],
    "m4a": ["m4b", "mp4"], "ogg": ["oga", "opus"],
    "zip": ["docx", "xlsx", "pptx", "odt", "ods", "odp", "epub", "pages", "numbers", "key"],
    "bin": textExtensions.union([
      "gz", "tgz", "xz", "bz2", "zst", "tar", "7z", "mkv", "webm", "avi", "tif", "tiff", "bmp",
      "avif", "aiff",
      "sqlite", "db", "pcap",
    ]),
  ]

  /// The name under which to save or open the download at `path`: the sender's, made safe. Unless its own
  /// extension is harmless, it gets that of `path`, which the agent chose by the content.
  package func fileName(inField field: String, downloadedAt path: String) -> String {
    let earned = path.split(separator: ".").last.map(String.init) ?? "bin"
    let name = json["name"].string.flatMap(Self.safeName) ?? Self.safeName(field) ?? "file"
    var stem = name[...]
    var ending = earned
    if let dot = name.lastIndex(of: ".") {
      let own = String(name[dot...].dropFirst())
      if own.lowercased() == earned
        || Self.harmlessExtensions[earned]?.contains(own.lowercased()) == true
      {
        stem = name[..<dot]
        ending = own
      }
    }
    // File systems take 255 bytes.
    stem = stem.prefix(200)
    while stem.utf8.count > 200 { stem.removeLast() }
    return "\(stem.nonEmpty ?? "file").\(ending)"
  }

  /// Without folders, invisible characters, or a start that hides the file or reads as an option.
  private static func safeName(_ text: String) -> String? {
    let last = text.unicodeScalars.split { $0 == "/" || $0 == "\\" }.last.map(String.init) ?? ""
    let visible = last.replacingScalars { scalar in
      switch scalar.properties.generalCategory {
      case .control, .format, .lineSeparator, .paragraphSeparator: ""
      default: ":*?\"<>|".unicodeScalars.contains(scalar) ? "_" : nil
      }
    }
    return String(visible.unicodeScalars.drop { ".- ".unicodeScalars.contains($0) }).trimmed
      .nonEmpty
  }
}
