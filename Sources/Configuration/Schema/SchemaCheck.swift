import CloudKitModel
import Platform

/// Finds what can never match or be filled in, and says what would.
package struct SchemaCheck {
  /// The fields that every ntfy message has.
  package static let messageSchema: ContainerSchema = ContainerSchema(
    types: [
      ContainerSchema.RecordType(
        name: Message.recordType,
        fields: ["title", "message", "click", "contentType", "encoding", "actions"].map {
          .init(name: $0, .string)
        }
          + [
            .init(name: "priority", .int64), .init(name: "tags", .string, isList: true),
            .init(name: "attachment", .asset), .init(name: "icon", .asset),
          ])
    ], isComplete: true)

  private let schema: ContainerSchema

  package init(_ schema: ContainerSchema) { self.schema = schema }

  /// Each starts with the key that it is about.
  package func problems(of subscription: SubscriptionSettings, actions: [ActionSettings] = [])
    -> [String]
  {
    let source = subscription.source
    let typeName = source.kind == .topic ? Message.recordType : source.recordType
    if let problem = typeName.flatMap(problem(withType:)) { return ["record-type: " + problem] }
    let types = typeName.map { schema.type(named: $0).map { [$0] } ?? [] } ?? schema.types
    guard !types.isEmpty else { return [] }
    var found = problems(of: source.predicate, in: types, findsPartsOfText: source.kind == .topic)
      .map { "predicate: " + $0 }
    var templates = subscription.templates
    for action in actions where action.subscriptions.contains(subscription.name) {
      templates += action.templates.map { ("action " + action.name, $0) }
      guard case .set(let assignments) = action.effect, schema.isComplete else { continue }
      found += assignments.compactMap { problem(with: $0, in: types) }.map {
        "action \(action.name): \($0)"
      }
    }
    for (key, template) in templates {
      found += problems(of: template, in: types).map { "\(key): \($0)" }
    }
    let info = subscription.notificationInfo
    for (key, names) in [
      ("desired-keys", info.desiredKeys), ("alert-localization-args", info.alertLocalizationArgs),
    ] {
      found += names.compactMap { problem(withField: $0, in: types) }.map { "\(key): \($0)" }
    }
    if let image = subscription.image {
      let isAsset = types.contains { $0.field(named: image)?.type == .asset }
      found +=
        (problem(withField: image, in: types) ?? (isAsset ? nil : "\(image) is not an asset.")).map
      { ["image: " + $0] } ?? []
    }
    return found.grouped(by: \.self).map(\.key)
  }

  package func problems(ofQuery predicate: RecordPredicate, type name: String) -> [String] {
    if let problem = problem(withType: name) { return [problem] }
    return schema.type(named: name).map {
      problems(of: predicate, in: [$0], findsPartsOfText: false)
    } ?? []
  }

  package func problem(withType name: String) -> String? {
    guard schema.type(named: name) == nil else { return nil }
    let nearest = name.suggestion(among: schema.types.map { CoreData.plain($0.name) })
    guard schema.isComplete else {
      return nearest.map { "No record of type \(name) has been seen." + $0 }
    }
    // A Core Data subclass has no record type of its own.
    if nearest == nil,
      schema.types.contains(where: { $0.field(named: CoreData.entityField) != nil })
    {
      return nil
    }
    return "The schema has no record type \(name).\(nearest ?? " List them with: ckbell schema")"
  }

  private func problem(withField name: String, in types: [ContainerSchema.RecordType]) -> String? {
    guard !types.contains(where: { $0.field(named: name) != nil }) else { return nil }
    let names = types.flatMap(\.fields).filter { !$0.isSystem }.map { CoreData.plain($0.name) }
    let owner = types.count == 1 ? CoreData.plain(types[0].name) : "record type"
    let fact =
      !schema.isComplete
      ? "No \(owner) that has been seen has a field"
      : types.count == 1 ? "\(owner) has no field" : "No record type has a field"
    return "\(fact) \(name).\(name.suggestion(among: names) ?? " List them with: ckbell schema")"
  }

  private func problem(
    with assignment: ActionSettings.Assignment, in types: [ContainerSchema.RecordType]
  ) -> String? {
    if let problem = problem(withField: assignment.field.name, in: types) { return problem }
    guard assignment.template.literal != nil, types.count == 1 else { return nil }
    do {
      _ = try assignment.value(
        Template.Values(record: nil, variables: [:]),
        known: types[0].field(named: assignment.field.name))
      return nil
    } catch { return "\(error)" }
  }

  private func problems(of template: Template, in types: [ContainerSchema.RecordType]) -> [String] {
    template.fields.compactMap { problem(withField: $0, in: types) }
      + template.references.compactMap { link, name in
        guard let field = types.lazy.compactMap({ $0.field(named: link) }).first else { return nil }
        guard
          field.type == .reference || field.type == .string && field.name.hasPrefix(CoreData.prefix)
        else {
          return "\(link) is a \(field.spelling), not a reference. Write {\(link)}."
        }
        // A schema does not say to which type a reference leads.
        return schema.isComplete ? problem(withField: name, in: schema.types) : nil
      }
  }

  private func problems(
    of predicate: RecordPredicate, in types: [ContainerSchema.RecordType], findsPartsOfText: Bool
  ) -> [String] {
    (predicate.filters ?? []).compactMap { filter in
      guard case .field(let name) = filter.key else { return nil }
      if let problem = problem(withField: name, in: types) { return problem }
      if findsPartsOfText, name == "priority", !filter.comparator.rawValue.contains("THAN"),
        filter.value.members.contains(where: { !(1...5).map(FieldValue.int64).contains($0) })
      {
        return "A priority is 1 to 5, or one of min, low, default, high and urgent."
      }
      let rewrites = types.compactMap { $0.field(named: name) }.map { field in
        Self.rewrite(of: filter, on: field, named: name, findsPartsOfText: findsPartsOfText).map {
          "\(name) is of type \(field.spelling). \($0)"
        }
      }
      return rewrites.contains(nil) ? nil : rewrites.first ?? nil
    }
  }

  /// What to write in place of a filter that cannot match the field; `nil` when it can.
  private static func rewrite(
    of filter: QueryFilter, on field: ContainerSchema.Field, named name: String,
    findsPartsOfText: Bool
  ) -> String? {
    let literal = filter.value.members.first?.plainText.shortened(to: 40) ?? ""
    let comparator = filter.comparator.rawValue
    let isForLists = comparator.contains("LIST_")
    let not = comparator.hasPrefix("NOT_") ? "NOT " : ""
    let sample =
      switch field.type {
      case .string: "'\(literal)'"
      case .reference: "REFERENCE('\(literal)')"
      case .timestamp:
        "DATE('\(Timestamp(iso8601: literal) == nil ? "2030-01-02T03:04:05Z" : literal)')"
      case .location: "LOCATION(53.96, -1.08)"
      default: Double(literal) == nil ? "3" : literal
      }
    if field.type == .asset || field.type == .bytes { return "It cannot be compared." }
    if filter.comparator.searchesTokens {
      return field.type == .string ? nil : "Only text has words. Write \(name) == \(sample)."
    }
    if isForLists, !field.isList {
      if field.type != .string { return "Write \(not)\(name) == \(sample)." }
      return findsPartsOfText && comparator.hasSuffix("LIST_CONTAINS")
        ? nil
        : "Write \(not)\(name) BEGINSWITH \(sample)"
          + (not.isEmpty ? ", or self CONTAINS \(sample) to find a word." : ".")
    }
    if field.isList, !isForLists { return "Write \(not)\(name) CONTAINS \(sample)." }
    let fits = filter.value.members.allSatisfy { value in
      let isNumber = value.type == .int64 || value.type == .double
      return value.type == field.type || isNumber && field.isNumber
        || value.type == .int64 && field.type == .timestamp
    }
    guard !fits else { return nil }
    let symbols: [QueryFilter.Comparator: String] = [
      .notEquals: "!=", .lessThan: "<", .lessThanOrEquals: "<=", .greaterThan: ">",
      .greaterThanOrEquals: ">=",
    ]
    if [.isIn, .notIn].contains(filter.comparator) {
      return "Write \(not)\(name) IN {\(sample), …}."
    }
    return field.isList
      ? "Write \(not)\(name) CONTAINS \(sample)."
      : "Write \(name) \(symbols[filter.comparator] ?? "==") \(sample)."
  }
}

extension ContainerSchema {
  package init(contentsOf path: String) throws {
    let text = try TextFile.read(path, limit: Self.sizeLimit, what: "the schema")
    do { try self.init(parsing: text) } catch { throw PlatformError("\(path): \(error)") }
  }
}
