import Configuration

/// A long option, as the parser, the help and the completion know it.
struct Option: Sendable {
  static let config = Option("config", "FILE", "Use this configuration file")
  static let account = Option("account", "NAME", "The account, if there are several")
  static let json = Option("json", "Print JSON, one object on each line")

  let name: String
  /// What the help calls the value, with `|` between its choices; `nil` for a flag.
  let value: String?
  let summary: String
  /// The key of the configuration that it sets.
  private(set) var key: ConfigurationKey?

  init(_ name: String, _ value: String?, _ summary: String) {
    self.name = name
    self.value = value
    self.summary = summary
  }

  init(_ name: String, _ summary: String) { self.init(name, nil, summary) }

  init(for key: ConfigurationKey) {
    self.init(key.name, key.valueName, key.help)
    self.key = key
  }
}

extension SectionKind {
  /// One for each of its keys.
  var options: [Option] { keys.map(Option.init(for:)) }
}
