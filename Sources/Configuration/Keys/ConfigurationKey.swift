/// One key of the configuration, as parsing, options, completion, masking and forms know it.
package struct ConfigurationKey: Sendable {
  /// How its value is written. Where there is a text, the help calls the value so.
  package enum Kind: Sendable, Equatable {
    case text(String)
    case path, duration, predicate, address, proxy
    /// Off unless it is set, so that its option needs no value.
    case flag
    /// On unless it is set.
    case trueOrFalse
    case choice([String])
    /// A list of any of these.
    case choices([String])
    /// A list of a record's fields, whose names hold no space or semicolon.
    case fieldNames
    /// A list of sections, whose names may hold both.
    case sectionNames
    /// Text with placeholders.
    case template(String)
  }

  /// What its value may give away in a bug report.
  package enum Sensitivity: Sendable {
    case harmless
    /// What a user or a record says.
    case content
    case secret
  }

  package let name: String
  package let sections: [SectionKind]
  package let kind: Kind
  package let help: String
  package let sensitivity: Sensitivity
  /// The only type of account that has a use for it.
  package let service: AccountSettings.ServiceName?

  init(
    _ name: String, in sections: SectionKind..., kind: Kind, _ help: String,
    sensitivity: Sensitivity = .secret, only service: AccountSettings.ServiceName? = nil
  ) {
    self.name = name
    self.sections = sections
    self.kind = kind
    self.help = help
    self.sensitivity = sensitivity
    self.service = service
  }

  /// The words of which its value is made, if they are a closed set.
  package var choices: [String] {
    switch kind {
    case .choice(let words), .choices(let words): words
    case .trueOrFalse: ["true", "false"]
    default: []
    }
  }

  /// What the help calls its value; `nil` for a flag.
  package var valueName: String? {
    switch kind {
    case .text(let name), .template(let name): name
    case .path: "FILE"
    case .duration: "DURATION"
    case .predicate: "TEXT"
    case .address, .proxy: "URL"
    case .flag: nil
    case .choice, .trueOrFalse: choices.joined(separator: "|")
    case .choices, .fieldNames, .sectionNames: "LIST"
    }
  }
}

extension CaseIterable where Self: RawRepresentable<String> {
  /// The words by which the file names the cases.
  package static var keywords: [String] { allCases.map(\.rawValue) }
}
