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
    options: SectionKind.action.options + [.json],
    details:
      "With add, each option sets the key of its name, and an empty value removes it. An action that exists is changed."
  ) { call in
    let verb = try ActionVerb(keyword: call.operands[0])
    let editor = try ConfigurationEditor(path: call.locations.configuration)
    let document = editor.document
    guard verb != .list else { return list(actionsIn: document, call) }
    guard let name = call.operands.dropFirst().first else {
      throw ValueError("action \(verb) needs a name. See: ckbell action --help")
    }
    let existing = document.section(.action, name)
    if verb == .add {
      try editor.applying([.init(.action, name, call.values(for: SectionKind.action.keys))]).save()
      call.console.print("\(existing == nil ? "Added" : "Changed") the action \(name).")
    } else if existing != nil {
      try editor.remove([(.action, name)])
      call.console.print("Removed the action \(name).")
    } else {
      let names = document.sections(of: .action).map(\.name)
      throw ValueError(
        "There is no action '\(name)'."
          + (name.suggestion(among: names) ?? " See: ckbell action list"))
    }

    await call.announce(.apply)
  }

  private static func list(actionsIn document: INIDocument, _ call: Invocation) {
    let actions = document.sections(of: .action).map { section in
      (name: section.name, keys: section.values)
    }
    guard !call.has("json") else {
      for (name, keys) in actions {
        call.console.print(json: ["name": name, "keys": keys] as JSON)
      }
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
      on: call.console, ifEmpty: "There are no actions.")
  }
}
