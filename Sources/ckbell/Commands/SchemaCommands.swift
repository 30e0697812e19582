import CloudKitModel
import Configuration
import Desktop
import Platform
import Setup

extension Command {
  static let schema = Command(
    "schema", "[TYPE]", "List the record types and their fields",
    options: [
      Option("account", "NAME", "The account, if there are several"),
      Option(
        "database", "private|public|shared", "Without a schema file: sample only this database"),
      Option("zone", "NAME", "And only this zone"), .json,
    ]
  ) { call in
    let settings = try call.settings()
    let account = try call.account(in: settings)
    let sampler = try call.sampler(for: account, in: settings)
    if let problem = settings.schemaProblems[account.name] {
      throw ConfigurationError("\(problem). Export the schema again, or remove the key.")
    }
    _ = try call["database"].map(DatabaseScope.init(keyword:))
    let wanted = call.operands.first
    var samples: [Record] = []
    if account.cloudKit != nil, !sampler.hasKnownSchema || wanted != nil && call.has("json") {
      samples = await call.samples(
        with: sampler,
        of: wanted.map { [$0] }
          ?? settings.subscriptions(of: account).compactMap(\.source.recordType))
    }
    let schema = sampler.schema(adding: samples)
    let records = sampler.seen + samples
    if !schema.isComplete {
      Terminal.printError(
        "From \(Set(records.map(\.name)).count) records seen or sampled, so types, fields and indexes may be missing. The account's schema key names a file that has them all."
      )
    }
    let types =
      try wanted.map { name in
        guard let type = schema.type(named: name) else {
          throw ValueError(
            SchemaCheck(schema).problem(withType: name)
              ?? "No record type \(name) is known. Check --database and --zone.")
        }
        return [type]
      } ?? schema.types
    var rows: [[String]] = []
    for type in types {
      for field in type.fields {
        let indexes: [String: Bool?] = [
          "queryable": field.isQueryable, "sortable": field.isSortable,
          "searchable": field.isSearchable,
        ].mapValues { schema.isComplete ? $0 : nil }
        let values = records.filter { $0.type == type.name }.flatMap {
          $0.fields[field.name]?.members.compactMap(\.string) ?? []
        }
        var json: JSON = [
          "recordType": type.name, "field": field.name, "type": field.spelling,
          "encrypted": field.isEncrypted,
          "values": Array(Set(values.filter { $0.count <= 60 }).sorted().prefix(50)).nonEmpty,
        ]
        for (key, value) in indexes { json[key] = value?.json ?? .null }
        if call.has("json") { Terminal.print(json: json) }
        let marks =
          indexes.filter { $0.value == true }.keys.sorted()
          + (field.isEncrypted ? ["encrypted"] : [])
        rows.append([type.name, field.name, field.spelling, marks.joined(separator: ", ")])
      }
    }
    if !call.has("json") {
      Listing(headings: ["RECORD TYPE", "FIELD", "TYPE", "INDEXES"], rows: rows).print(
        ifEmpty: "No record has been seen yet.")
    }
  }

  static let preview = Command(
    "preview", "NAME", "Show what a subscription would say about its latest records",
    options: [Option("show", "Post the first as a banner"), .json] + subscriptionOptions,
    details:
      "It writes nothing. Each other option tries out the key of its name, as subscribe would set it."
  ) { call in
    let name = call.operands[0]
    var document = try INIDocument(contentsOf: call.locations.configuration)
    if !call.values(for: SubscriptionSettings.keys).isEmpty {
      document = try document.setting(
        call.subscriptionValues(for: name, in: document), in: "subscription", name)
    }
    let settings = try Settings(document)
    let subscription = try settings.subscription(named: name)
    if let problems = subscription.problems.nonEmpty {
      throw ConfigurationError(
        problems.map { "[subscription \(subscription.name)] " + $0 }.joined(separator: "\n"))
    }
    let sampler = try call.sampler(for: settings.account(named: subscription.account), in: settings)
    let preview = try await waiting("Asking the server") {
      try await Preview(of: subscription, actions: settings.actions, sampler: sampler)
    }
    call.warn(of: preview, for: subscription)
    for entry in preview.entries {
      call.report(
        entry,
        "\(entry.caption.title.printableLine)\n  \(entry.caption.body.shortened(to: 200).printableLine)"
      )
    }
    guard let first = preview.entries.first else {
      return Terminal.printError(
        "None of the \(preview.sampled) latest records that could be read matches.")
    }
    if call.has("show") { try await post(first, of: subscription, locations: call.locations) }
  }

  private static func post(
    _ entry: Preview.Entry, of subscription: SubscriptionSettings, locations: Locations
  ) async throws {
    let screen = DesktopBanners(bus: try Bus.session(), locations: locations)
    guard try await screen.connect() != nil else {
      throw PlatformError("this session has no notification daemon. Start one, such as dunst")
    }
    var banner = Banner(title: entry.caption.title, body: entry.caption.body)
    (banner.urgency, banner.icon, banner.survivesAgent) = (
      subscription.urgency ?? .normal, subscription.icon, true
    )
    _ = try await screen.show(banner, key: "preview", replacing: nil, as: .popUp)
  }
}

extension Invocation {
  func account(in settings: Settings) throws -> AccountSettings {
    do { return try settings.account(named: self["account"]) } catch {
      throw ValueError("--account: \(error)")
    }
  }

  /// A store that cannot be read costs only what it has seen.
  func sampler(for account: AccountSettings, in settings: Settings) throws -> Sampler {
    try Sampler(
      account: account, settings: settings, locations: locations, history: (try? inbox())?.history)
  }

  func warn(_ warnings: [String]) {
    for warning in warnings { Terminal.printError("ckbell: warning: " + warning) }
  }

  func warn(of preview: Preview, for subscription: SubscriptionSettings) {
    warn(preview.warnings)
    guard preview.warnings.isEmpty, preview.isTypeUnseen, let type = subscription.source.recordType
    else { return }
    warn(["No record of type \(type) has been seen, so its name and its fields are unchecked."])
  }

  /// A database that cannot be read adds nothing.
  fileprivate func samples(with sampler: Sampler, of types: [String]) async -> [Record] {
    let scopes =
      self["database"].flatMap(DatabaseScope.init(rawValue:)).map { [$0] } ?? DatabaseScope.allCases
    let zone = self["zone"].map { ZoneID(name: $0) }
    return await waiting("Sampling records") {
      var records: [Record] = []
      for scope in scopes {
        for (index, type) in (Set(types).sorted().prefix(20).map(Optional.some).nonEmpty ?? [nil])
          .enumerated() where index == 0 || zone == nil
        {
          records +=
            (try? await sampler.records(in: scope, zone: index == 0 ? zone : .default, type: type)
              .map(\.record)) ?? []
        }
      }
      return records
    }
  }
}
