import CloudKitModel
import Configuration
import Platform
import Rendering

/// "Notify me about…": adds a subscription, or changes one.
@MainLoop
package final class SubscriptionForm: ConfigurationForm {
  /// The rows that are not keys of a subscription. The switches together are `fires-on`.
  private static let ownKeys = ["name"] + ChangeReason.allCases.map(\.verb)

  package var title: String { existing?.name ?? localized("Notify Me About") }
  package let acceptLabel: String = localized("Save")
  package let rows: [FormRow]
  package var values: [String: String]
  private let onSaved: (_ name: String) -> Void

  private let commands: CommandRunner
  private let document: INIDocument
  private let settings: Settings
  private let existing: SubscriptionSettings?
  /// What the form held at first, for a subscription that exists. Only changes are written.
  private var original: [String: String] = [:]
  /// The subscription whose actions a new one is to offer too.
  private var model: String?

  /// - Parameter account: Where a new subscription starts; default the first.
  package init(
    editing name: String?, account: String? = nil, commands: CommandRunner,
    onSaved: @escaping (_ name: String) -> Void
  ) throws {
    self.commands = commands
    self.onSaved = onSaved
    document = try INIDocument(contentsOf: commands.configuration)
    let settings = try Settings(document)
    self.settings = settings
    existing = try name.map(settings.subscription(named:))
    let accounts = settings.accounts.map(\.name)
    rows = Self.rows(accounts: accounts)
    values = try name.map { try commands.keys(ofSection: .subscription, $0) } ?? [:]
    values["account"] = existing?.account ?? account ?? accounts[0]
    values["database"] = existing?.source.database.rawValue ?? "private"
    values["urgency"] = existing?.urgency?.rawValue ?? ""
    values["silent"] = existing?.isSilent == true ? "true" : ""
    for reason in ChangeReason.allCases {
      values[reason.verb] = existing?.firesOn.contains(reason) == false ? "" : "true"
    }
    if existing != nil { original = keys }
  }

  /// Fills a new one in from a list, as that is filtered.
  package func start(from place: Place, where predicate: String) throws {
    model = place.subscription
    let keys = try place.keys(in: commands)
    values.merge(keys) { $1 }
    values["predicate"] = Filter(keys["predicate"] ?? "").adding(predicate).text
  }

  private static func rows(accounts: [String]) -> [FormRow] {
    let main = [
      FormRow("account", localized("Account"), .choice(values: accounts, labels: accounts)),
      .database,
      FormRow("record-type", localized("Record Type"), .suggestions),
      FormRow("topic", localized("Topic")),
      FormRow("name", localized("Name")),
      FormRow("title", localized("Banner Title")), FormRow("body", localized("Banner Text")),
      FormRow("predicate", localized("Predicate")),
    ]
    let rare = [
      FormRow("zone", localized("Zone")), FormRow("create", localized("When Created"), .toggle),
      FormRow("update", localized("When Changed"), .toggle),
      FormRow("delete", localized("When Deleted"), .toggle),
      FormRow("ignore-fields", localized("Fields to Ignore")),
      FormRow(
        .subscription, "urgency", localized("Urgency"),
        labels: [
          "": localized("Default"), "low": localized("Low"), "normal": localized("Normal"),
          "critical": localized("Critical"),
        ]),
      FormRow(.subscription, "silent", localized("Silent")), FormRow("sound", localized("Sound")),
      FormRow("image", localized("Picture Field")),
      FormRow("handler", localized("Command for a Click")),
      FormRow("handler-url", localized("Address for a Click")),
      FormRow("quiet-hours", localized("Quiet Hours")),
      FormRow("keep", localized("Keep Read Items For")),
    ]
    return main + rare.map(\.advanced)
  }

  private var account: AccountSettings? { settings.accounts.first { $0.name == values["account"] } }

  package func isShown(_ key: String) -> Bool {
    if let needed = SectionKind.subscription.key(named: key)?.service, needed != account?.type {
      return false
    }
    return switch (key, account?.service) {
    case ("account", _): existing == nil && settings.accounts.count > 1
    case ("name", _): existing == nil
    case ("database", .cloudKit(let cloudKit)): !cloudKit.usesServerKey
    case ("zone", _): self["database"] == "private" || self["database"] == "shared"
    default: true
    }
  }

  /// The keys of the configuration, as the form has them now.
  private var keys: [String: String] {
    var keys = Dictionary(
      uniqueKeysWithValues: rows.map(\.key).filter { !Self.ownKeys.contains($0) }.map {
        ($0, self[$0])
      })
    let reasons = ChangeReason.allCases.map(\.verb).filter { !self[$0].isEmpty }
    keys["account"] = values["account"]
    keys["fires-on"] = reasons.count == 3 ? "" : reasons.joined(separator: ",")
    keys["kind"] = kind
    return keys
  }

  /// Each database allows other kinds, so the form chooses one that fits.
  private var kind: String {
    if self["database"] == "shared" { return "database" }
    guard self["database"] == "private" else { return "" }
    guard self["record-type"].isEmpty else {
      return existing?.source.database == .private && existing?.source.kind != .query
        ? values["kind"] ?? "" : ""
    }
    return self["zone"].isEmpty ? "database" : "zone"
  }

  private var changes: [String: String] {
    keys.filter { key, value in value != original[key, default: ""] }
  }

  private var subject: String? {
    self["record-type"].nonEmpty ?? self["topic"].nonEmpty ?? self["zone"].nonEmpty
  }

  private var name: String {
    existing?.name ?? self["name"].nonEmpty
      ?? unusedName(subject?.lowercased() ?? "changes", among: settings.subscriptions.map(\.name))
  }

  package func edited() throws -> ConfigurationEditor.Edit { try editing(document) }

  private func editing(_ document: INIDocument) throws -> ConfigurationEditor.Edit {
    if existing == nil, document.section(.subscription, name) != nil {
      throw FormProblem.nameTaken(name)
    }
    try require("topic")
    // A name of its own shows that a whole database is meant.
    let isWholeDatabase =
      kind != ""
      && (existing != nil || subject != nil || !self["name"].isEmpty
        || self["database"] == "shared")
    if !isWholeDatabase { try require("record-type") }
    guard ChangeReason.allCases.contains(where: { !self[$0.verb].isEmpty }) else {
      throw FormProblem(key: "create", text: localized("Switch on at least one kind of change."))
    }
    let actions = try Settings(document).actions.filter {
      $0.subscriptions.contains { $0 == model }
    }.map {
      ConfigurationEditor.Change(
        .action, $0.name,
        ["subscriptions": ($0.subscriptions.sorted() + [name]).joined(separator: ", ")])
    }
    return try ConfigurationEditor(document).applying(
      [.init(.subscription, name, changes)] + actions)
  }

  /// The file may have been edited while the form was open.
  package func save() async throws {
    let name = name
    try editing(INIDocument(contentsOf: commands.configuration)).save()
    onSaved(name)
  }

  // MARK: Asking the server

  /// What decides which types and fields there are.
  package var source: [String: String] {
    keys.filter { ["account", "database", "zone", "record-type"].contains($0) && !$1.isEmpty }
  }

  /// The known types while none is chosen, and else the fields of the chosen one.
  package func schema() async -> (types: [String], fields: [SchemaField]) {
    guard isShown("record-type") else { return ([], []) }
    let fields = await commands.fields(of: source)
    return source["record-type"] == nil ? (SchemaField.types(of: fields), []) : ([], fields)
  }

  package func preview() async -> (banners: [(title: String, body: String)], remarks: String) {
    if let problem {
      return (
        [],
        problem.isMissing
          ? localized("Choose what to watch, and its latest records appear here.") : ""
      )
    }
    do {
      let output = try await commands.run("preview", name, flags: ["json"], options: changes)
      let summary = output.objects.isEmpty ? [localized("There is no recent match to show.")] : []
      let banners = output.objects.prefix(3).map {
        ($0["title"].string ?? "", $0["body"].string ?? "")
      }
      return (banners, (summary + output.warnings).joined(separator: "\n"))
    } catch {
      return ([], FormProblem(error).text)
    }
  }
}
