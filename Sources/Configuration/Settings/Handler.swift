import CloudKitModel
import Platform

/// What a click does in place of opening the record's page.
package enum Handler: Sendable, Equatable {
  case command(CommandTemplate)
  case url(Template)

  package var templates: [Template] {
    switch self {
    case .command(let command): command.parameters
    case .url(let template): [template]
    }
  }

  init?(_ reader: SectionReader) throws(ConfigurationError) {
    if let command = try reader.command("handler") {
      try reader.refuse(
        ["handler-url"], because: "A click either runs handler or opens handler-url.")
      self = .command(command)
    } else if let template = try reader.value("handler-url", Self.urlTemplate) {
      self = .url(template)
    } else {
      return nil
    }
  }

  static func urlTemplate(_ text: String) throws -> Template {
    guard let (scheme, _) = text.halves(around: ":"), scheme.first?.isLetter == true,
      scheme.allSatisfy({ $0.isLetter || $0.isNumber || "+-.".contains($0) })
    else {
      throw ValueError(
        "The URL must start with a fixed scheme. Write one such as https://example.org/{@name}.")
    }
    return try Template(text)
  }
}

extension SectionReader {
  func command(_ key: String) throws(ConfigurationError) -> CommandTemplate? {
    try value(key, keepingQuotes: true) { text in
      // Quotes around everything hold either one path with spaces, or a whole command.
      let isPath = Files.exists(Files.absolute(text.unquoted, in: directory))
      return try CommandTemplate(isPath ? text : text.unquoted, in: directory)
    }
  }
}
