import CloudKitModel
import Configuration
import Platform
import Rendering

/// Adds an action to a subscription.
@MainLoop
package final class ActionForm: Form {
  private static let effects = ["set", "delete", "run", "url"]

  package let title: String = localized("Action")
  package let acceptLabel: String = localized("Save")
  package let rows: [FormRow] = [
    FormRow("label", localized("Button Text")),
    FormRow(
      "effect", localized("What It Does"),
      choices: [
        "set": localized("Write Fields"), "delete": localized("Delete the Record"),
        "run": localized("Run a Command"), "url": localized("Open an Address"),
      ]),
    FormRow("set", localized("Fields, Such as status=done")), FormRow("run", localized("Command")),
    FormRow("url", localized("Address")),
    FormRow("ask", localized("Question, Whose Answer Is {@input}")),
    FormRow("subscriptions", localized("Subscriptions")).advanced,
  ]
  package var values: [String: String]

  private let commands: CommandRunner

  package init(subscription: String, commands: CommandRunner) {
    self.commands = commands
    values = ["effect": "set", "subscriptions": subscription]
  }

  package func isShown(_ key: String) -> Bool {
    !Self.effects.contains(key) || key == values["effect"]
  }

  package func edited() throws -> ConfigurationEditor.Edit {
    try require("label", "set", "run", "url", "subscriptions")
    let editor = try ConfigurationEditor(path: commands.configuration)
    let stem =
      self["label"].lowercased().split { !$0.isLetter && !$0.isNumber }.joined(separator: "-")
      .nonEmpty ?? "action"
    let name =
      unusedName(stem, among: editor.document.sections(of: .action).map(\.name))
    var entries: [String: String] = [:]
    for key in SectionKind.action.keys { entries[key.name] = self[key.name] }
    entries["delete"] = isShown("delete") ? "true" : ""
    return try editor.applying([.init(.action, name, entries)])
  }
}
