import CloudKitModel
import Configuration
import Platform
import Rendering

/// One row of a form. Its key is that of the configuration.
package struct FormRow: Sendable, Equatable {
  package enum Control: Sendable, Equatable {
    case text, secret, toggle
    /// A text of several lines.
    case lines
    /// A text entry with a calendar.
    case date
    /// A path, with a chooser.
    case file
    /// A text entry with a menu of what is known.
    case suggestions
    case choice(values: [String], labels: [String])
  }

  package let key: String
  package let title: String
  package var control: Control = .text
  package var isAdvanced: Bool = false

  init(_ key: String, _ title: String, _ control: Control = .text) {
    self.key = key
    self.title = title
    self.control = control
  }

  /// For a choice that is the form's own, and no key of the configuration.
  init(_ key: String, _ title: String, choices: KeyValuePairs<String, String>) {
    self.init(key, title, .choice(values: choices.map(\.key), labels: choices.map(\.value)))
  }

  /// With the control that the table of keys calls for.
  ///
  /// - Parameter labels: By value, for a key that has choices. The empty value stands for the default.
  init(_ section: SectionKind, _ key: String, _ title: String, labels: [String: String] = [:]) {
    switch section.key(named: key)?.kind {
    case .flag: self.init(key, title, .toggle)
    case .choice(let words):
      let values = labels[""] == nil ? words : [""] + words
      self.init(key, title, .choice(values: values, labels: values.map { labels[$0] ?? $0 }))
    default: self.init(key, title)
    }
  }

  static var database: FormRow {
    FormRow(
      .subscription, "database", localized("Database"),
      labels: [
        "private": localized("Private"), "public": localized("Public"),
        "shared": localized("Shared"),
      ])
  }

  var advanced: FormRow {
    var row = self
    row.isAdvanced = true
    return row
  }
}

/// Why a form cannot be saved.
package struct FormProblem: Error, Sendable, Equatable {
  /// Of the row to mark, if there is one.
  package let key: String?
  package let text: String
  /// A row that has only not been filled in yet is not marked.
  package private(set) var isMissing: Bool = false

  static func missing(_ key: String) -> FormProblem {
    FormProblem(key: key, text: "", isMissing: true)
  }

  static func nameTaken(_ name: String) -> FormProblem {
    FormProblem(
      key: "name", text: localized("The name {name} is taken. Choose another.", ["name": name]))
  }
}

extension FormProblem {
  /// A mistake that is in the file keeps all its words. One that is only in the form so far loses its
  /// place, and the advice that is about the file or a command.
  package init(_ error: any Error) {
    if let problem = error as? FormProblem {
      self = problem
      return
    }
    let mistake = error as? ConfigurationError
    if let mistake, mistake.position != nil {
      self.init(key: nil, text: mistake.description)
      return
    }
    let ofTheFile =
      /\s*(Remove this key\.|Add: .*|List them with: ckbell.*|See: ckbell.*|Nothing was saved.*|Comments get lines of their own\.)/
    self.init(
      key: mistake?.key, text: (mistake?.reason ?? "\(error)").replacing(ofTheFile, with: ""))
  }
}

/// What a dialog edits.
@MainLoop
package protocol Form: AnyObject {
  var title: String { get }
  var acceptLabel: String { get }
  var rows: [FormRow] { get }
  /// By key. A row that is switched off is empty.
  var values: [String: String] { get set }

  func isShown(_ key: String) -> Bool
  /// Throws what can be seen to be wrong without asking a server.
  func check() throws
  /// Cancelling leaves nothing behind.
  func save() async throws
  /// Its dialog is being closed unsaved.
  func abandon()
}

/// A form that changes the configuration.
@MainLoop
package protocol ConfigurationForm: Form {
  /// The file as saving would leave it.
  func edited() throws -> ConfigurationEditor.Edit
}

extension ConfigurationForm {
  package func check() throws { _ = try edited() }

  package func save() async throws { try edited().save() }
}

extension Form {
  package func abandon() {}

  package subscript(key: String) -> String { isShown(key) ? values[key]?.trimmed ?? "" : "" }

  package var problem: FormProblem? {
    do { try check() } catch { return FormProblem(error) }
    return nil
  }

  func require(_ keys: String...) throws {
    if let key = keys.first(where: { isShown($0) && self[$0].isEmpty }) {
      throw FormProblem.missing(key)
    }
  }
}
