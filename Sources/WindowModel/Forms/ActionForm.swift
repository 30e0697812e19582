import CloudKitModel
import Configuration
import Platform
import Rendering

/// Adds an action to a subscription, or changes one.
@MainLoop
package final class ActionForm: ConfigurationForm {
  private static var effects: KeyValuePairs<String, String> {
    [
      "reply": localized("Reply"), "set": localized("Set Fields"), "url": localized("Open a Link"),
      "run": localized("Run a Command"), "delete": localized("Delete"),
    ]
  }

  package let title: String = localized("Action")
  package let acceptLabel: String = localized("Save")
  package let rows: [FormRow] = [
    FormRow("effect", localized("What It Does"), choices: effects),
    FormRow("label", localized("Button Text")),
    FormRow("field", localized("Field for the Reply"), .suggestions),
    FormRow("set", localized("Fields, Such as status=done")), FormRow("run", localized("Command")),
    FormRow("url", localized("Address")),
    FormRow("question", localized("Question")),
    FormRow("ask", localized("Question, Whose Answer Is {@input}")).advanced,
    FormRow("subscriptions", localized("Offered in These Subscriptions")),
  ]
  package var values: [String: String]
  /// Of the action, if it exists.
  package let name: String?

  /// Those that the records have, as far as that is known.
  package var knownFields: [SchemaField] = []

  private let commands: CommandRunner

  package init(subscription: String, commands: CommandRunner) {
    self.commands = commands
    name = nil
    values = [
      "effect": "reply", "question": localized("Your reply"), "subscriptions": subscription,
    ]
  }

  package init(editing name: String, commands: CommandRunner) throws {
    self.commands = commands
    self.name = name
    let keys = try commands.keys(ofSection: .action, name)
    values = keys
    values["label"] = keys["label"] ?? name
    values["question"] = keys["ask"] ?? localized("Your reply")
    values["effect"] = ["set", "url", "run"].first { keys[$0] != nil } ?? "delete"
    if keys["ask"] != nil, let reply = keys["set"]?.wholeMatch(of: /(\w+)=\{@input\}/) {
      values["effect"] = "reply"
      values["field"] = String(reply.1)
    }
  }

  package func isShown(_ key: String) -> Bool {
    let effect = values["effect"]
    return switch key {
    case "field", "question": effect == "reply"
    case "ask": effect != "reply" && effect != "delete"
    case "set", "run", "url": effect == key
    default: true
    }
  }

  package func edited() throws -> ConfigurationEditor.Edit {
    try require("field", "question", "set", "run", "url", "subscriptions")
    let editor = try ConfigurationEditor(path: commands.configuration)
    let label =
      self["label"].nonEmpty ?? Self.effects.first { $0.key == self["effect"] }?.value ?? ""
    let stem =
      label.lowercased().split { !$0.isLetter && !$0.isNumber }.joined(separator: "-").nonEmpty
      ?? "action"
    var entries: [String: String] = [:]
    for key in SectionKind.action.keys { entries[key.name] = self[key.name] }
    entries["label"] = label
    entries["delete"] = self["effect"] == "delete" ? "true" : ""
    if self["effect"] == "reply" {
      guard self["field"].isFieldName else {
        throw FormProblem(
          key: "field",
          text: localized(
            "A name starts with a letter, and has only letters, digits and underscores."))
      }
      entries["set"] = self["field"] + "={@input}"
      entries["ask"] = self["question"]
    }
    let name = name ?? unusedName(stem, among: editor.document.sections(of: .action).map(\.name))
    let edit = try editor.applying([.init(.action, name, entries)])
    if case .set(let assignments) = edit.settings.actions.first(where: { $0.name == name })?.effect
    {
      try assignments.forEach(check)
    }
    return edit
  }

  /// Throws what each write would refuse.
  private func check(_ assignment: ActionSettings.Assignment) throws {
    let field = assignment.field
    guard field.type == nil else { return }
    let key = isShown("set") ? "set" : "field"
    let namesakes = knownFields.filter { $0.name == field.name }
    if namesakes.isEmpty, let meant = field.name.slip(among: knownFields.map(\.name)) {
      throw FormProblem(
        key: key,
        text: localized(
          "There is no field {name}. Did you mean {other}?", ["name": field.name, "other": meant]))
    }
    guard namesakes.map(\.type).distinct.count == 1, let known = namesakes[0].typedField else {
      return
    }
    do { try assignment.checkFixedValue(known: known) } catch let refusal as WriteRefusal {
      throw FormProblem(key: key, text: "\(field.name): \(refusal.sentence)")
    }
  }

  package func remove() throws {
    try ConfigurationEditor(path: commands.configuration).remove(name.map { [(.action, $0)] } ?? [])
  }
}
