import CloudKitModel
import Platform

/// An `[action NAME]` section.
package struct ActionSettings: Sendable, Equatable {
  /// One field that an action writes.
  package struct Assignment: Sendable, Equatable {
    package let field: FieldInput
    package let template: Template

    /// Commas are read first, and each member is filled in by itself.
    package func apply(to edit: inout RecordEdit, _ values: Template.Values) throws {
      try edit.set(field) { try Template($0).piece(values) }
    }

    /// Throws if the value has no placeholder, and could never be written.
    package func checkFixedValue(known: ContainerSchema.Field?) throws {
      guard let text = template.literal else { return }
      let reader = ValueReader(field.name, known: known, holding: nil)
      if field.type == .json {
        _ = try reader.value(of: JSON(parsing: field.text))
      } else {
        _ = try reader.value(of: text, as: field.type?.fieldType)
      }
    }
  }

  package enum Effect: Sendable, Equatable {
    case set([Assignment])
    case delete
    case run(CommandTemplate)
    case url(Template)

    /// The key that gives it.
    package var key: String {
      switch self {
      case .set: "set"
      case .delete: "delete"
      case .run: "run"
      case .url: "url"
      }
    }
  }

  package let name: String
  package let subscriptions: [String]
  package let label: String
  package let effect: Effect
  /// The question whose answer is `{@input}`.
  package let question: String?

  /// Whether it cannot be run by a click alone.
  package var needsDialogue: Bool { question != nil || effect == .delete }

  package var templates: [Template] {
    switch effect {
    case .set(let assignments): assignments.map(\.template)
    case .delete: []
    case .run(let command): command.parameters
    case .url(let template): [template]
    }
  }

  init(
    _ reader: SectionReader, subscriptions all: [SubscriptionSettings]
  ) throws(ConfigurationError) {
    name = reader.section.name
    label = try reader.text("label") ?? name
    question = try reader.text("ask")
    let listed = try reader.list("subscriptions", among: all.map(\.name))
    let named = try reader.require(
      "subscriptions", listed.nonEmpty, example: all.first?.name ?? "NAME")
    // An unknown name is only a warning, so that `unsubscribe` cannot break the file.
    let offering = all.filter { subscription in
      named.contains { $0.lowercased() == subscription.name.lowercased() }
    }
    subscriptions = named.map { name in
      offering.first { $0.name.lowercased() == name.lowercased() }?.name ?? name
    }

    var effects: [Effect] = []
    if let assignments = try reader.value("set", keepingQuotes: true, Self.assignments) {
      effects.append(.set(assignments))
    }
    if try reader.flag("delete") == true { effects.append(.delete) }
    if let command = try reader.command("run") { effects.append(.run(command)) }
    if let template = try reader.value("url", Handler.urlTemplate) {
      effects.append(.url(template))
    }
    guard effects.count == 1 else {
      throw reader.mistake(
        effects.last?.key ?? "set",
        "An action has exactly one of set, delete, run and url. Write one such as: set = status=done"
      )
    }
    effect = effects[0]
    let key = effect.key
    if key == "set" || key == "delete",
      let topic = offering.first(where: { $0.source.kind == .topic })
    {
      throw reader.mistake(
        key,
        "\(topic.name) follows an ntfy topic, whose messages cannot be changed. Use run or url.")
    }
    if question == nil, templates.contains(where: { $0.uses(.input) }) {
      throw reader.mistake(
        key, "{@input} is the answer to a question. Add: ask = Your reply")
    }
  }

  private static func assignments(_ text: String) throws -> [Assignment] {
    let words = try CommandTemplate.words(in: text.unquoted, isCommand: false)
    if let word = words.dropLast().first(where: {
      ($0.last == "," || $0.last == ";") && text.contains($0 + " ")
    }) {
      throw ValueError(
        "Only a space goes between two fields. Take the last mark off \(word) or put its value in quotes."
      )
    }
    return try words.map { word in
      let field = try FieldInput(word)
      let assignment = Assignment(field: field, template: try Template(field.text))
      guard field.type != .asset else {
        throw ValueError("An action cannot upload a file. Use run, with ckbell record save.")
      }
      guard field.type != .json || assignment.template.literal != nil else {
        throw ValueError(
          "Text that is filled in must stay one value, so it cannot be json. Name another type.")
      }
      try assignment.checkFixedValue(known: nil)
      return assignment
    }
  }
}
