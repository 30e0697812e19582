import CloudKitModel
import Configuration
import Platform
import Rendering

/// Adds an account, by `ckbell init`, which asks the server first.
@MainLoop
package final class AccountForm: ConfigurationForm {
  package struct NewAccount {
    package let name: String
    package let needsSignIn: Bool
    package let startsAtLogin: Bool
  }

  package let title: String = localized("Add Account")
  package let acceptLabel: String = localized("Add")
  package let rows: [FormRow] = [
    FormRow(
      .account, "type", localized("Service"), labels: ["cloudkit": "CloudKit", "ntfy": "ntfy"]),
    FormRow("container", localized("Container")),
    FormRow(
      .account, "environment", localized("Environment"),
      labels: ["development": localized("Development"), "production": localized("Production")]),
    FormRow(
      "credential", localized("Access By"),
      choices: ["token": localized("API Token"), "key": localized("Server Key")]),
    FormRow("api-token", localized("API Token"), .secret), FormRow("key-id", localized("Key ID")),
    FormRow("key-file", localized("Key File"), .file),
    FormRow("server", localized("Server")),
    FormRow("install", localized("Start at Login"), .toggle),
    FormRow("name", localized("Name")).advanced,
    FormRow("schema", localized("Schema File"), .file).advanced,
    FormRow("ca-file", localized("Certificate Authority File"), .file).advanced,
  ]
  package var values: [String: String] = [
    "type": "cloudkit", "environment": "development", "credential": "token", "install": "true",
  ]

  private let commands: CommandRunner
  private let onAdded: (NewAccount) -> Void

  package init(commands: CommandRunner, onAdded: @escaping (NewAccount) -> Void) {
    self.commands = commands
    self.onAdded = onAdded
  }

  package func isShown(_ key: String) -> Bool {
    let isCloudKit = values["type"] == "cloudkit"
    let usesKey = values["credential"] == "key"
    return switch key {
    case "container", "environment", "credential", "schema": isCloudKit
    case "api-token": isCloudKit && !usesKey
    case "key-id", "key-file": isCloudKit && usesKey
    default: true
    }
  }

  private var name: String {
    let stem = self["container"].split(separator: ".").last?.lowercased() ?? "ntfy"
    return self["name"].nonEmpty
      ?? unusedName(stem, among: commands.settings?.accounts.map(\.name) ?? [])
  }

  private var entries: [String: String] {
    var entries: [String: String] = [:]
    for key in SectionKind.account.keys { entries[key.name] = self[key.name].nonEmpty }
    return entries
  }

  /// Only the account's own section is checked, in a file of its own.
  package func edited() throws -> ConfigurationEditor.Edit {
    if (try? commands.settings?.account(named: name)) != nil { throw FormProblem.nameTaken(name) }
    try require("container", "api-token", "key-id", "key-file")
    if self["type"] == "ntfy" { try require("server") }
    if let key = SectionKind.account.pathKeys.first(where: {
      !self[$0].isEmpty && !Files.exists(Files.absolute(self[$0], in: Host.home))
    }) {
      throw FormProblem(key: key, text: localized("There is no such file."))
    }
    let editor = ConfigurationEditor(try INIDocument("", path: commands.configuration))
    return try editor.applying([.init(.account, name, entries)])
  }

  package func save() async throws {
    let name = name
    let token = self["api-token"]
    var options = entries
    for key in SectionKind.account.pathKeys {
      options[key] = options[key].map { Files.absolute($0, in: Host.home) }
    }
    // The token itself goes to standard input.
    if !token.isEmpty { options["api-token"] = "-" }
    try await commands.run("init", name, options: options, secret: token + "\n")
    onAdded(
      NewAccount(name: name, needsSignIn: !token.isEmpty, startsAtLogin: !self["install"].isEmpty))
  }
}
