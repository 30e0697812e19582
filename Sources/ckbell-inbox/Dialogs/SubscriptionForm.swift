import CloudKitModel
import Configuration
import Platform
import WindowModel

/// "Notify me about…": adds or changes a subscription, by `ckbell schema`, `preview` and `subscribe`.
@MainLoop
final class SubscriptionForm {
  enum Purpose {
    /// With no account named, the form starts at the first.
    case add(account: String?)
    case edit(SubscriptionSettings)
  }

  private static let databases = ["private", "public", "shared"]
  /// Each key of the configuration, with the id of the form's entry for it.
  private static let entries = [
    "record-type": "type", "topic": "topic", "predicate": "predicate", "zone": "zone",
    "title": "title", "body": "body", "quiet-hours": "quiet-hours",
  ]

  private let form = Form(PackageResources.subscription_ui)
  private let checklist: ChecklistView
  private let settings: Settings
  private let commands: Commands
  private var existingName: String?
  /// What the form held at first, for a subscription that exists. Only changes are written.
  private var original: [String: String] = [:]
  private var fetchingFields: Task<Void, Never>?
  private var fetchingPreview: Task<Void, Never>?

  init(_ purpose: Purpose, settings: Settings, commands: Commands, over parent: Widget) throws {
    (self.settings, self.commands) = (settings, commands)
    checklist = ChecklistView(form: form)
    form["accounts"].setStrings(settings.accounts.map(\.name))
    form["account"].set("visible", settings.accounts.count > 1)
    switch purpose {
    case .add(let account):
      select(account: account)
      select(database: nil)
    case .edit(let subscription): try fill(with: subscription)
    }
    Actions(prefix: "form", of: form["window"]).add("type", takesText: true) { [weak self] in
      self?.form["type"].set("text", $0)
    }
    form["account"].on("notify::selected") { [weak self] in
      self?.select(database: nil)
      self?.sourceChanged()
    }
    form["database"].on("notify::selected") { [weak self] in self?.sourceChanged() }
    for id in ["type", "zone"] { form[id].on("changed") { [weak self] in self?.fetchFields() } }
    for id in Self.entries.values { form[id].on("changed") { [weak self] in self?.fetchPreview() } }
    form["accept"].on("clicked") { [weak self] in self?.save() }
    sourceChanged()
    form["window"].present(over: parent)
  }

  private func fill(with subscription: SubscriptionSettings) throws {
    let keys = try commands.keys(ofSection: "subscription", subscription.name)
    existingName = subscription.name
    form["name"].set("text", subscription.name)
    select(account: subscription.account)
    select(database: keys["database"]?.lowercased())
    for id in ["name", "account"] { form[id].set("sensitive", false) }
    for (key, id) in Self.entries { form[id].set("text", keys[key] ?? "") }
    original = values
  }

  private func select(account name: String?) {
    form["account"].set("selected", settings.accounts.firstIndex { $0.name == name } ?? 0)
  }

  /// With no name, the account's default: a server key can read only the public database.
  private func select(database name: String?) {
    let usual = account?.cloudKit?.usesServerKey == true ? "public" : "private"
    form["database"].set("selected", Self.databases.firstIndex(of: name ?? usual) ?? 0)
  }

  private var account: AccountSettings? {
    settings.accounts.dropFirst(form["account"].selected).first
  }

  /// The keys of the configuration, as the form has them now.
  private var values: [String: String] {
    var values = Self.entries.mapValues { form[$0].text().trimmed }
    values["account"] = account?.name
    guard account?.cloudKit != nil else {
      return values.filter { $0.key != "record-type" && $0.key != "zone" }
    }
    values["topic"] = nil
    values["database"] = Self.databases.dropFirst(form["database"].selected).first
    // The shared database can only be watched as a whole.
    if values["database"] == "shared" { values["kind"] = "database" }
    return values
  }

  private var changes: [String: String] {
    values.filter { key, value in value != original[key, default: ""] }
  }

  private var typeOrTopic: String? { (values["record-type"] ?? values["topic"])?.nonEmpty }

  private var name: String {
    existingName ?? form["name"].text().trimmed.nonEmpty
      ?? unusedName(
        typeOrTopic?.lowercased() ?? "changes", among: settings.subscriptions.map(\.name))
  }

  private func sourceChanged() {
    let isCloudKit = account?.cloudKit != nil
    for id in ["database", "type", "zone"] { form[id].set("visible", isCloudKit) }
    form["topic"].set("visible", !isCloudKit)
    fetchFields()
    fetchPreview()
  }

  /// Starts `body` once the typing has paused. A later call cancels it.
  private func afterTyping(_ body: @escaping @MainLoop () async -> Void) -> Task<Void, Never> {
    spawn {
      await SystemClock().sleep(for: .milliseconds(300))
      if !Task.isCancelled { await body() }
    }
  }

  /// Offers the record type's fields to tick, or the known types while none is chosen.
  private func fetchFields() {
    fetchingFields?.cancel()
    guard account?.cloudKit != nil else { return checklist.offer([]) }
    let options = values.filter { ["account", "database", "zone"].contains($0) && !$1.isEmpty }
    fetchingFields = afterTyping { [self] in
      // If this fails there is nothing to offer, and the preview shows the reason.
      let output = try? await commands.run("schema", typeOrTopic, flags: ["json"], options: options)
      guard !Task.isCancelled else { return }
      let lines = output?.objects ?? []
      checklist.offer(typeOrTopic == nil ? [] : lines.compactMap(SchemaField.init(line:)))
      guard typeOrTopic == nil else { return }
      let types = Set(lines.compactMap { $0["recordType"].string.map(CoreData.plain) })
      form["types"].setMenuEntries(types.sorted(), action: "form.type")
      form["typeButton"].set("visible", !types.isEmpty)
    }
  }

  private func fetchPreview() {
    fetchingPreview?.cancel()
    guard typeOrTopic != nil || existingName != nil else {
      return showPreview([], remarks: "Choose what to watch, and its latest records appear here.")
    }
    fetchingPreview = afterTyping { [self] in
      do {
        let output = try await commands.run("preview", name, flags: ["json"], options: changes)
        guard !Task.isCancelled else { return }
        let summary = output.objects.isEmpty ? ["There is no recent match to show."] : []
        showPreview(output.objects, remarks: (summary + output.warnings).joined(separator: "\n"))
      } catch {
        if !Task.isCancelled { showPreview([], remarks: "\(error)") }
      }
    }
  }

  private func showPreview(_ entries: [JSON], remarks: String) {
    form["remarks"].show(remarks)
    form["preview"].setListRows(
      entries.prefix(3).map(ItemRow.init(item:)).map { entry in
        let layout = Layout(PackageResources.row_ui)
        layout["row"].setStyle("field")
        layout["mark"].set("visible", false)
        layout["title"].show(entry.title)
        layout["text"].show(entry.text)
        return layout["row"]
      })
  }

  private func save() {
    form.submit { [self] in
      if existingName == nil, (try? settings.subscription(named: name)) != nil {
        throw PlatformError("There is a subscription \(name) already. Choose another name.")
      }
      try await commands.run("subscribe", name, options: changes)
    }
  }
}
