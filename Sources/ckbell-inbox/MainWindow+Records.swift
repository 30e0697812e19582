import AgentAPI
import CAdwaita
import CloudKitModel
import Platform
import Rendering
import Vocabulary
import WindowModel

/// The dialogs by which records are browsed, narrowed, exported and made.
extension MainWindow {
  private func fieldsOfList() async throws -> [SchemaField] {
    await accounts.commands.fields(of: try model.list.place.keys(in: accounts.commands))
  }

  func browse() {
    model.attempt { [self] in
      let form = try BrowseForm(model: model, commands: accounts.commands)
      let view = FormView(form)
      var known: [String: String]?
      view.onEdit = { [commands = accounts.commands, weak view] in
        let keys = form.source.keys.filter { $0.key != "record-type" }
        guard keys != known else { return }
        let fields = await commands.fields(of: keys)
        guard !Task.isCancelled else { return }
        known = keys
        view?.suggest(SchemaField.types(of: fields), for: "record-type")
      }
      view.present(over: window)
    }
  }

  func filter() {
    let control = FilterView()
    let view = FormView(FilterForm(model: model), extras: [control.widget])
    control.connect(to: view)
    view.present(over: window)
    model.attempt { [self] in control.offer(try await fieldsOfList()) }
  }

  func chooseOrder() {
    model.attempt { [self] in
      list.offerOrders(by: try await fieldsOfList().filter(\.isComparable))
    }
  }

  func export() {
    model.attempt { [self] in
      guard
        let path = await window.choosePath(
          suggesting: Files.name(of: model.list.place.title) + ".csv")
      else { return }
      try await model.export(to: path, commands: accounts.commands)
    }
  }

  func subscribeToList() {
    model.attempt { [self] in
      let form = try SubscriptionForm(editing: nil, commands: accounts.commands) {
        [model, sort = model.list.outlook.sort] in
        model.showSaved(subscription: $0, sortedBy: sort)
      }
      try form.start(from: model.list.place, where: model.list.outlook.predicate)
      form.present(over: window)
    }
  }

  /// One of the list's type.
  func addRecord() {
    model.attempt { [self] in
      guard let source = try await model.sourceOfNewRecord(commands: accounts.commands) else {
        return toasts.show(
          localized("This list has no record type. Browse one, and add the record there."))
      }
      try await beginRecord(in: source, under: nil)
    }
  }

  /// One that refers to the open record.
  func addRecord(by relation: Relation) {
    guard var source = model.record.reply?.source, let name = model.record.reply?.record?.name,
      let title = model.record.content?.title
    else {
      return
    }
    source.recordType = relation.recordType
    model.attempt { [self, source] in
      let parent = RecordDraft.Parent(name: name, title: title, relation: relation)
      try await beginRecord(in: source, under: parent)
    }
  }

  private func beginRecord(in source: ListSource, under parent: RecordDraft.Parent?) async throws {
    let commands = accounts.commands
    let draft = RecordDraft(
      in: source, fields: await commands.fields(of: source.keys), parent: parent)
    FormView(try RecordForm(draft, model: model, commands: commands)).present(over: window)
  }

  func continueRecord(_ draft: Drafts.Entry) {
    guard let form = RecordForm(continuing: draft, model: model, commands: accounts.commands) else {
      return
    }
    FormView(form).present(over: window)
  }

  /// With no name, a new one for the list's subscription.
  func edit(action name: String?) {
    let commands = accounts.commands
    model.attempt { [self] in
      let form =
        try name.map { try ActionForm(editing: $0, commands: commands) }
        ?? ActionForm(subscription: model.list.place.title, commands: commands)
      let remove = Widget(gtk_button_get_type()).set("label", localized("Remove")).styled(
        "destructive-action"
      )
      .set("halign", GTK_ALIGN_START).shown(name != nil)
      let view = FormView(form, extras: [remove])
      remove.on("clicked") { [model, weak view] in
        guard let dialog = view?.window else { return }
        model.attempt {
          guard await Prompt.remove(action: form["label"]).ask(over: dialog) != nil else { return }
          try form.remove()
          dialog.close()
        }
      }
      view.present(over: window)
      let fields = try await fieldsOfList()
      form.knownFields = fields
      view.suggest(fields.filter { $0.type == "STRING" }.map(\.name).distinct, for: "field")
    }
  }
}
