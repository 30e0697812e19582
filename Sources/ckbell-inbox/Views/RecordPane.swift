import CloudKitModel
import Platform
import WindowModel

/// The record of one item, and the records that its references lead to.
@MainLoop
final class RecordPane {
  /// Called after each redraw, which may change whether the Back button has a use.
  var onChange: @MainLoop () -> Void = {}
  private(set) var itemID: String?

  private let layout = Layout(PackageResources.record_ui)
  private let agent: AgentConnection
  private let window: Widget
  private let toasts: Toasts
  /// The fields that have been followed from the item's record.
  private var path: [String] = []
  /// The path of the record that is drawn. It differs from `path` while a fetch is under way.
  private var drawnPath: [String] = []
  private var content = RecordContent(row: nil)
  private var fetching: Task<Void, Never>?
  private var fileCards: [FileCard] = []
  /// By action: what the user wrote and could not send, so that it need not be written again.
  private var drafts: [String: String] = [:]

  init(agent: AgentConnection, window: Widget, toasts: Toasts) {
    (self.agent, self.window, self.toasts) = (agent, window, toasts)
    openLinks(of: layout["text"])
    layout["copyAll"].on("clicked") { [self] in
      window.copy(content.wholeText ?? "")
      toasts.show("Copied")
    }
    clear(selected: 0)
  }

  var pane: Widget { layout["pane"] }

  func setFolded(_ isFolded: Bool) {
    layout["back"].set("visible", isFolded || !path.isEmpty)
    layout["header"].set("show-start-title-buttons", isFolded)
  }

  func clear(selected count: Int) {
    fetching?.cancel()
    (itemID, path, drawnPath) = (nil, [], [])
    layout["empty"].set("title", count > 1 ? "\(count) Items Selected" : "No Item Selected")
    layout["empty"].set("description", count > 1 ? "R marks them as read, and U as unread." : "")
    layout["pages"].showPage("empty")
    layout["unread"].set("visible", count > 1)
    onChange()
  }

  /// Shows what the row knows at once, and the record when it comes.
  func show(_ id: String, row: ItemRow?, performing action: String? = nil) {
    if id != itemID { drafts = [:] }
    (itemID, path, drawnPath) = (id, [], [])
    draw(RecordContent(row: row))
    layout["scroll"].scrollToTop()
    refresh(performing: action)
  }

  /// Fetches the record again, and then starts the action of this name, if one is given.
  func refresh(performing name: String? = nil) {
    guard let id = itemID else { return }
    fetching?.cancel()
    fetching = toasts.attempt { [self] in
      do {
        try await fetch(id, following: path)
      } catch _ where Task.isCancelled {
        // A later fetch has taken over.
        return
      } catch let error as BusError where error.name.hasSuffix("UnknownItem") {
        return clear(selected: 0)
      } catch {
        // A reference that could not be followed must not stay on the path.
        path = drawnPath
        throw error
      }
      if let action = content.actions.first(where: { $0.name == name }) { perform(action) }
    }
  }

  private func fetch(_ id: String, following fields: [String]) async throws {
    let reply =
      if fields.isEmpty {
        try await agent.call("Record", .string(id))
      } else {
        try await agent.call("Follow", .string(id), .strings(fields))
      }
    try Task.checkCancellation()
    drawnPath = fields
    let fresh = RecordContent(reply: reply, isReferred: !fields.isEmpty)
    if fresh != content { draw(fresh) }
  }

  /// Returns whether there was a reference to come back from.
  func goBack() -> Bool {
    guard path.popLast() != nil else { return false }
    refresh()
    return true
  }

  // MARK: Drawing

  private func draw(_ new: RecordContent) {
    content = new
    layout["pages"].showPage("record")
    layout["unread"].set("visible", true)
    layout["title"].show(new.title)
    layout["subtitle"].show(new.subtitle)
    layout["warning"].show(new.warnings.joined(separator: "\n"))
    layout["text"].set("label", Markup(new.text))
    layout["text"].set("visible", !new.text.plain.isEmpty)
    layout["copyAll"].set("visible", new.wholeText != nil)
    var buttons = new.actions.map { action in
      button(action.label, style: action.deletes ? "destructive-action" : nil) { [self] in
        perform(action)
      }
    }
    if new.hasHandler {
      buttons.insert(button("Open", style: "suggested-action") { [self] in runHandler() }, at: 0)
    }
    layout["actions"].setFlowChildren(buttons)
    layout["changesGroup"].set("visible", !new.changes.isEmpty)
    layout["changes"].setListRows(new.changes.map(row))
    layout["fields"].setListRows(new.fields.map(row))
    for card in fileCards { card.stopLoading() }
    fileCards = new.files.map { FileCard($0, window: window, toasts: toasts) }
    layout["files"].setBoxChildren(fileCards.map(\.widget))
    onChange()
  }

  private func button(_ label: String, style: String?, _ body: @escaping @MainLoop () -> Void)
    -> Widget
  {
    let layout = Layout(PackageResources.button_ui)
    layout["label"].show(label)
    layout["button"].setSpokenName(label)
    if let style { layout["button"].setStyle(style) }
    layout["button"].on("clicked", body)
    return layout["button"]
  }

  private func row(for field: RecordContent.Field) -> Widget {
    let row = Layout(PackageResources.field_ui)
    row["name"].show(field.name)
    row["name"].set("tooltip-text", field.name)
    switch field.value {
    case .text(let text):
      row["value"].set("label", Markup(RichText(plain: text)))
      openLinks(of: row["value"])
    case .reference(let title, let name):
      row["value"].set("visible", false)
      row["link"].set("visible", true)
      row["link"].setSpokenName("\(field.name): \(title)")
      row["target"].show(title)
      row["link"].on("clicked") { [self] in
        path = drawnPath + [name]
        layout["scroll"].scrollToTop()
        refresh()
      }
    }
    return row["row"]
  }

  private func openLinks(of label: Widget) {
    label.receive("activate-link", stops: true) { [self] argument in
      guard let link = RichText.safeLink(argument.text) else { return }
      toasts.attempt { [window] in try await window.launch(link) }
    }
  }

  // MARK: Acting

  private func runHandler() {
    guard let id = itemID else { return }
    let token = window.makeActivationToken() ?? ""
    toasts.attempt { [self] in try await agent.call("Open", .string(id), .string(token)) }
  }

  private func perform(_ action: RecordContent.Action) {
    guard let id = itemID else { return }
    toasts.attempt { [self, shown = content] in
      if let text = action.textToCopy {
        window.copy(text)
        toasts.show("Copied")
        return try await agent.mark([id], asRead: true)
      }
      var options = ["changeTag": shown.changeTag]
      if var prompt = Prompt.before(action, onRecord: shown.title) {
        prompt.entryText = drafts[action.name] ?? ""
        guard let answer = await prompt.ask(over: window) else { return }
        if action.question != nil { options["input"] = answer.text }
        drafts[action.name] = answer.text
      }
      options["activationToken"] = window.makeActivationToken()
      defer { refresh() }
      do {
        try await agent.call(
          "Act", .string(id), .string(action.name),
          .dictionary(options.compactMapValues { $0.map(Variant.string) }))
        drafts[action.name] = nil
        toasts.show("\(action.label): done")
      } catch let error as BusError where error.name.hasSuffix("Conflict") {
        toasts.show("Nothing was written, since the record has changed")
      }
    }
  }
}
