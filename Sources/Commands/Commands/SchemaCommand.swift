import CloudKitModel
import Configuration
import Platform
import Setup

extension Command {
  static let schema = Command(
    "schema", "[TYPE]", "List the record types and their fields",
    options: [
      .account,
      Option(
        "database", "private|public|shared", "Without a schema file: sample only this database"),
      Option("zone", "NAME", "And only this zone"), .json,
    ] + Option.recording
  ) { call in
    let settings = try call.settings()
    let account = try call.account(in: settings)
    let sampler = try call.sampler(for: account, in: settings)
    if let problem = settings.schemaProblems[account.name] {
      throw ConfigurationError("\(problem). Export the schema again, or remove the key.")
    }
    let scopes =
      try call["database"].map { [try DatabaseScope(keyword: $0)] } ?? DatabaseScope.allCases
    let wanted = call.operands.first
    // One type's JSON lists the values seen in its fields, which no schema file has.
    let listsValues = wanted != nil && call.has("json")
    var samples: [Record] = []
    var fault: (any Error)?
    switch account.service {
    case .ntfy: break
    case .cloudKit:
      guard !sampler.hasKnownSchema || listsValues else { break }
      let types =
        wanted.map { [$0] } ?? settings.subscriptions(of: account).compactMap(\.source.recordType)
      let survey = await waiting("Sampling records") {
        await sampler.survey(scopes, zone: call["zone"].map { ZoneID(name: $0) }, types: types)
      }
      samples = survey.records
      // A database that this account may not read is no part of its schema.
      if (survey.fault as? CloudKitError)?.isRetryable != false { fault = survey.fault }
    }
    if let fault, samples.isEmpty, sampler.seen.isEmpty, !sampler.hasKnownSchema { throw fault }
    if let fault { call.warn(["some records could not be sampled: \(fault)"]) }
    let schema = sampler.schema(adding: samples)
    let records = sampler.seen + samples
    if !schema.isComplete {
      call.console.printError(
        "From \(Set(records.map(\.name)).count) records seen or sampled, so types, fields and indexes may be missing. The account's schema key names a file that has them all."
      )
    }
    let types = try wanted.map { [try recordType(named: $0, in: schema)] } ?? schema.types
    let reports = types.flatMap { type in
      let examples = records.filter { $0.type == type.name }
      return type.fields.map {
        FieldReport(
          recordType: type.name, field: $0, knowsIndexes: schema.isComplete, examples: examples)
      }
    }
    if call.has("json") {
      for report in reports { call.console.print(json: report) }
    } else {
      Listing(headings: ["RECORD TYPE", "FIELD", "TYPE", "INDEXES"], rows: reports.map(\.row))
        .print(on: call.console, ifEmpty: "No record has been seen yet.")
    }
  }

  private static func recordType(named name: String, in schema: ContainerSchema) throws
    -> ContainerSchema.RecordType
  {
    guard let type = schema.type(named: name) else {
      throw ValueError(
        SchemaCheck(schema).problem(withType: name)
          ?? "No record type \(name) is known. Check --database and --zone.")
    }
    return type
  }
}

/// One line of `ckbell schema`.
private struct FieldReport: JSONRepresentable {
  let recordType: String
  let field: ContainerSchema.Field
  /// Only a schema file says which fields are indexed.
  let knowsIndexes: Bool
  let examples: [Record]

  private var indexes: [String: Bool] {
    guard knowsIndexes else { return [:] }
    return [
      "queryable": field.isQueryable, "sortable": field.isSortable,
      "searchable": field.isSearchable,
    ]
  }

  var row: [String] {
    let marks = indexes.filter(\.value).keys.sorted() + (field.isEncrypted ? ["encrypted"] : [])
    return [recordType, field.name, field.spelling, marks.joined(separator: ", ")]
  }

  var json: JSON {
    let values = examples.flatMap { $0.fields[field.name]?.members ?? [] }
    let texts = values.filter { [.string, .int64, .double].contains($0.type) }.map(\.plainText)
    let shortTexts = Set(texts.filter { $0.count <= 60 }).sorted().prefix(50)
    var json: JSON = [
      "recordType": recordType, "field": field.name, "type": field.spelling,
      "encrypted": field.isEncrypted, "values": Array(shortTexts).nonEmpty,
    ]
    for (name, isIndexed) in indexes { json[name] = isIndexed.json }
    return json
  }
}
