import CloudKitModel
import Configuration
import Platform

extension Command {
  enum ActionVerb: String, CaseIterable {
    case add, remove, list
  }

  static let action = Command(
    "action", "add|remove|list [NAME]",
    "Add an action to the configuration, remove one, or list them",
    options: [
      Option("subscriptions", "LIST", "Whose items offer it"),
      Option("label", "TEXT", "The button's text; default the name"),
      Option("set", "FIELDS", "Write these, such as \"status=done doneAt:date={@now}\""),
      Option("delete", "Delete the record"),
      Option("run", "COMMAND", "Run this"), Option("url", "URL", "Open this"),
      Option("ask", "QUESTION", "Ask first; the answer is {@input}"), .json,
    ],
    details:
      "With add, each option sets the key of its name, and an empty value removes it. An action that exists is changed."
  ) { call in
    let verb = try ActionVerb(keyword: call.operands[0])
    let document = try INIDocument(contentsOf: call.locations.configuration)
    guard verb != .list else { return list(actionsIn: document, call) }
    guard let name = call.operands.dropFirst().first else {
      throw ValueError("action \(verb) needs a name. See: ckbell action --help")
    }
    let existing = document.section("action", name)
    if verb == .add {
      try document.adding(action: name, call.values(for: ActionSettings.keys)).save()
    } else if let existing {
      try document.removing(existing).save()
    } else {
      let names = document.sections.filter { $0.kind == "action" }.map(\.name)
      throw ValueError(
        "There is no action '\(name)'."
          + (name.suggestion(among: names) ?? " See: ckbell action list"))
    }
    Terminal.print(
      "\(verb == .remove ? "Removed" : existing == nil ? "Added" : "Changed") the action \(name).")
    await call.tellAgent(.apply)
  }

  private static func list(actionsIn document: INIDocument, _ call: Invocation) {
    let actions = document.sections.filter { $0.kind == "action" }.map { section in
      (name: section.name, keys: Dictionary(section.entries.map { ($0.key, $0.value) }) { $1 })
    }
    guard !call.has("json") else {
      for (name, keys) in actions { Terminal.print(json: ["name": name, "keys": keys] as JSON) }
      return
    }
    let rows = actions.map { name, keys in
      let effect = ["set", "delete", "run", "url"].compactMap { key in
        keys[key].map { "\(key) = \($0)" }
      }
      return [
        name, keys["label"] ?? name, keys["subscriptions"] ?? "", effect.joined(separator: ", "),
      ]
    }
    Listing(headings: ["NAME", "LABEL", "SUBSCRIPTIONS", "EFFECT"], rows: rows).print(
      ifEmpty: "There are no actions.")
  }
}
