import CloudKitModel
import Vocabulary

/// Finds what can never match or be filled in, and says what would.
package struct SchemaCheck {
  private let schema: ContainerSchema

  package init(_ schema: ContainerSchema) { self.schema = schema }

  package func problems(of subscription: SubscriptionSettings, actions: [ActionSettings] = [])
    -> [KeyProblem]
  {
    let source = subscription.source
    let typeName = source.kind == .topic ? messageRecordType : source.recordType
    if let problem = typeName.flatMap(problem(withType:)) {
      return [KeyProblem("record-type", problem)]
    }
    var types = schema.types
    if let typeName { types = [schema.type(named: typeName)].compactMap(\.self) }
    guard !types.isEmpty else { return [] }

    // Only an alert for the phone must be evaluated by the server alone.
    let dialect: PredicateDialect =
      source.kind == .topic ? .topic : subscription.canBeWidened ? .local : .cloudKit
    var found = problems(of: source.predicate.filters, in: types, for: dialect).map {
      KeyProblem("predicate", $0)
    }
    for (key, template) in subscription.templates {
      found += problems(of: template, in: types).map { KeyProblem(key, $0) }
    }
    for action in actions where action.subscriptions.contains(subscription.name) {
      found += problems(of: action, in: types).map {
        KeyProblem(action.effect.key, $0, ofAction: action.name)
      }
    }
    let info = subscription.notificationInfo
    for (key, names) in [
      ("desired-keys", info.desiredKeys), ("alert-localization-args", info.alertLocalizationArgs),
      ("ignore-fields", subscription.ignoredFields),
    ] {
      found += names.compactMap { problem(withField: $0, in: types) }.map { KeyProblem(key, $0) }
    }
    if let image = subscription.image, let problem = problem(withImage: image, in: types) {
      found.append(KeyProblem("image", problem))
    }
    return found.distinct
  }

  private func problems(of action: ActionSettings, in types: [ContainerSchema.RecordType])
    -> [String]
  {
    let ofTemplates = action.templates.flatMap { problems(of: $0, in: types) }
    guard case .set(let assignments) = action.effect, schema.isComplete else { return ofTemplates }
    return assignments.compactMap { problem(with: $0, in: types) } + ofTemplates
  }

  package func problems(ofQuery predicate: RecordPredicate, type name: String) -> [String] {
    if let problem = problem(withType: name) { return [problem] }
    return schema.type(named: name).map {
      problems(of: predicate.filters ?? [], in: [$0], for: .cloudKit)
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
    let names = types.flatMap(\.displayFields).map { CoreData.plain($0.name) }
    let owner = types.count == 1 ? CoreData.plain(types[0].name) : "record type"
    let fact =
      switch (schema.isComplete, types.count) {
      case (false, _): "No \(owner) that has been seen has a field"
      case (true, 1): "\(owner) has no field"
      case (true, _): "No record type has a field"
      }
    return "\(fact) \(name).\(name.suggestion(among: names) ?? " List them with: ckbell schema")"
  }

  private func problem(withImage name: String, in types: [ContainerSchema.RecordType]) -> String? {
    if let problem = problem(withField: name, in: types) { return problem }
    let isAsset = types.contains { $0.field(named: name)?.type == .asset }
    return isAsset ? nil : "\(name) is not an asset."
  }

  private func problem(
    with assignment: ActionSettings.Assignment, in types: [ContainerSchema.RecordType]
  ) -> String? {
    if let problem = problem(withField: assignment.field.name, in: types) { return problem }
    guard types.count == 1 else { return nil }
    do {
      try assignment.checkFixedValue(known: types[0].field(named: assignment.field.name))
      return nil
    } catch { return "\(error)" }
  }

  private func problems(of template: Template, in types: [ContainerSchema.RecordType]) -> [String] {
    template.fields.compactMap { problem(withField: $0, in: types) }
      + template.references.compactMap { link, name in
        guard let field = types.lazy.compactMap({ $0.field(named: link) }).first else { return nil }
        // Core Data keeps a to-one relationship as the other record's name, in a text field.
        let mayBeRelationship = field.type == .string && types.contains { $0.dialect.linksByText }
        guard field.type == .reference || mayBeRelationship else {
          return "\(link) is a \(field.spelling), not a reference. Write {\(link)}."
        }
        // A schema does not say to which type a reference leads.
        return schema.isComplete ? problem(withField: name, in: schema.types) : nil
      }
  }

  /// Of a question about a list, whose records may be of any of the types.
  package func problems(
    of condition: Condition, naming fields: [String], for dialect: PredicateDialect
  ) -> [String] {
    (problems(of: condition.filters, in: schema.types, for: dialect)
      + fields.compactMap { problem(withField: $0, in: schema.types) }).distinct
  }

  private func problems(
    of filters: [QueryFilter], in types: [ContainerSchema.RecordType], for dialect: PredicateDialect
  ) -> [String] {
    filters.compactMap { filter in
      guard case .field(let name) = filter.key else { return filter.problemWithOwnTime }
      if let problem = problem(withField: name, in: types) { return problem }
      if dialect == .topic, name == "priority", !filter.comparator.isRange,
        !filter.value.members.allSatisfy((1...5).map(FieldValue.int64).contains)
      {
        return "A priority is 1 to 5, or one of min, low, default, high and urgent."
      }
      let fields = types.compactMap { $0.field(named: name) }
      let mismatches = fields.compactMap { field in
        filter.rewrite(for: field, named: name, findsPartsOfText: dialect != .cloudKit).map {
          "\(name) is of type \(field.spelling). \($0)"
        }
      }
      // It is enough for the filter to fit the field in one of the types.
      return mismatches.count == fields.count ? mismatches.first : nil
    }
  }
}
