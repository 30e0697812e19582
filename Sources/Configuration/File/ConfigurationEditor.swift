import Platform

/// The one way to change the configuration, for the commands and the window's forms alike.
package struct ConfigurationEditor: Sendable {
  /// Keys to set in a section, which is added if it is new. An empty value removes its key.
  package struct Change: Sendable {
    let kind: SectionKind
    let name: String
    let values: [String: String]

    package init(_ kind: SectionKind, _ name: String = "", _ values: [String: String]) {
      self.kind = kind
      self.name = name
      self.values = values
    }
  }

  /// The file as a change would leave it, which has been checked.
  package struct Edit: Sendable {
    package let settings: Settings
    package let changesFile: Bool
    package let document: INIDocument

    package func save() throws { try document.save() }
  }

  /// The file as it is.
  package let document: INIDocument

  package init(_ document: INIDocument) { self.document = document }

  package init(path: String) throws(ConfigurationError) {
    document = try INIDocument(contentsOf: path)
  }

  /// A mistake that the file has already is reported at its line there, in the words that every other
  /// reader has for it. One that the changes bring is on no line of any file.
  package func applying(_ changes: [Change]) throws(ConfigurationError) -> Edit {
    var edited = document
    for change in changes {
      let entries = change.kind.keys.compactMap { key in
        change.values[key.name].map { (key: key.name, value: $0) }
      }
      edited = try edited.setting(entries, in: change.kind, change.name)
    }
    let before = Result { () throws(ConfigurationError) in try Settings(document) }
    let settings: Settings
    do {
      settings = try Settings(edited)
    } catch {
      if case .failure(let old) = before, old.message == error.message { throw old }
      throw error.withoutPosition
    }
    // What the file has had wrong all along must not stand in the way of another edit.
    var known: Set<SectionProblem> = []
    if case .success(let old) = before { known = Set(old.problems) }
    if let refusal = ConfigurationError(settings.problems.filter { !known.contains($0) }) {
      throw refusal
    }
    return Edit(settings: settings, changesFile: edited.text != document.text, document: edited)
  }

  /// Saves the file without these sections. It is not checked, since this may be how it is mended.
  package func remove(_ sections: [(kind: SectionKind, name: String)]) throws {
    var edited = document
    for (kind, name) in sections {
      if let section = edited.section(kind, name) { edited = try edited.removing(section) }
    }
    try keepingListsOfActions(in: edited).save()
  }

  /// A space parts two subscriptions only while both exist, so such a list gets commas.
  private func keepingListsOfActions(in edited: INIDocument) throws -> INIDocument {
    let before = document.sections(of: .subscription).map(\.name)
    let after = edited.sections(of: .subscription).map(\.name)
    var result = edited
    for action in edited.sections(of: .action) {
      guard let written = action.values["subscriptions"]?.unquoted else { continue }
      let names = written.listedNames(among: before)
      guard names != written.listedNames(among: after) else { continue }
      let list = names.joined(separator: ", ")
      result = try result.setting([(key: "subscriptions", value: list)], in: .action, action.name)
    }
    return result
  }
}
