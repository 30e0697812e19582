import CloudKitModel
import Configuration
import Platform

/// Adds an account, by `ckbell init`, which asks the server first.
@MainLoop
package final class AccountForm: Form {
  package let title: String = localized("Add Account")
  package let acceptLabel: String = localized("Add")
  package let rows: [FormRow] = [
    FormRow("type", localized("Service"), choices: ["cloudkit": "CloudKit", "ntfy": "ntfy"]),
    FormRow("container", localized("Container")),
    FormRow(
      "environment", localized("Environment"),
      choices: ["development": localized("Development"), "production": localized("Production")]),
    FormRow(
      "credential", localized("Access By"),
      choices: ["token": localized("API Token"), "key": localized("Server Key")]),
    FormRow("api-token", localized("API Token"), .secret), FormRow("key-id", localized("Key ID")),
    FormRow("key-file", localized("Key File")),
    FormRow("server", localized("Server")),
    FormRow("install", localized("Start at Login"), .toggle),
    FormRow("name", localized("Name")).advanced,
    FormRow("schema", localized("Schema File")).advanced,
    FormRow("ca-file", localized("Certificate Authority File")).advanced,
  ]
  package var values: [String: String] = [
    "type": "cloudkit", "environment": "development", "credential": "token", "install": "true",
  ]
  /// Called with the account's name.
  package var onAdded: (_ name: String, _ needsSignIn: Bool) -> Void = { _, _ in }

  private let commands: Commands

  package init(commands: Commands) { self.commands = commands }

  package func isShown(_ key: String) -> Bool {
    let (isCloudKit, usesKey) = (values["type"] == "cloudkit", values["credential"] == "key")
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

  private var entries: [(key: String, value: String)] {
    AccountSettings.keys.compactMap { key in self[key].nonEmpty.map { (key, $0) } }
  }

  /// Only the account's own section is checked, in a file of its own.
  package func edited() throws -> INIDocument {
    if (try? commands.settings?.account(named: name)) != nil { throw FormProblem.nameTaken(name) }
    try require("container", "api-token", "key-id", "key-file")
    if self["type"] == "ntfy" { try require("server") }
    if let key = AccountSettings.pathKeys.first(where: {
      !self[$0].isEmpty && !Files.exists(Files.absolute(self[$0], in: Host.home))
    }) {
      throw FormProblem(key: key, text: localized("There is no such file."))
    }
    let document = try INIDocument("", path: commands.configuration).setting(
      entries, in: "account", name)
    _ = try Settings(document)
    return document
  }

  package func save() async throws {
    let (name, token) = (name, self["api-token"])
    var options = Dictionary(uniqueKeysWithValues: entries)
    for key in AccountSettings.pathKeys {
      options[key] = options[key].map { Files.absolute($0, in: Host.home) }
    }
    // The token itself goes to standard input.
    if !token.isEmpty { options["api-token"] = "-" }
    try await commands.run("init", name, options: options, secret: token + "\n")
    onAdded(name, !token.isEmpty)
  }
}
