import CloudKitModel
import Configuration
import Platform
import Rendering

/// Changes how an account reaches its server. Another container is another account.
@MainLoop
package final class AccountEditForm: ConfigurationForm {
  package let title: String
  package let acceptLabel: String = localized("Save")
  package let rows: [FormRow] = [
    FormRow("api-token", localized("API Token"), .secret), FormRow("key-id", localized("Key ID")),
    FormRow("key-file", localized("Key File"), .file), FormRow("server", localized("Server")),
    FormRow("schema", localized("Schema File"), .file),
    FormRow("ca-file", localized("Certificate Authority File"), .file),
  ]
  package var values: [String: String]

  private let original: [String: String]
  private let commands: CommandRunner

  package init(account name: String, commands: CommandRunner) throws {
    title = name
    self.commands = commands
    original = try commands.keys(ofSection: .account, name)
    values = original
  }

  package func isShown(_ key: String) -> Bool {
    switch key {
    case "api-token", "key-id", "key-file": original[key] != nil
    case "schema": original["container"] != nil
    default: true
    }
  }

  package func edited() throws -> ConfigurationEditor.Edit {
    try require("api-token", "key-id", "key-file")
    let changed = rows.map(\.key).filter { isShown($0) && self[$0] != original[$0, default: ""] }
    let changes = Dictionary(uniqueKeysWithValues: changed.map { ($0, self[$0]) })
    return try ConfigurationEditor(path: commands.configuration).applying([
      .init(.account, title, changes)
    ])
  }
}
