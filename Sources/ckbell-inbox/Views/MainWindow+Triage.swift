import CloudKitModel
import Platform
import WindowModel

extension MainWindow {
  /// Moving through the list, and marking it.
  func addTriageActions() {
    actions.add("next") { [self] in list.moveSelection(by: 1) }
    actions.add("previous") { [self] in list.moveSelection(by: -1) }
    actions.add("back") { [self] in goBack() }
    actions.add("unread") { [self] in go(to: .unread) }
    actions.add("all") { [self] in go(to: .all) }
    actions.add("search") { [self] in
      turn(to: .list)
      list.focusSearch()
    }
    actions.add("mark-read") { [self] in markSelection(asRead: true) }
    actions.add("mark-unread") { [self] in markSelection(asRead: false) }
    actions.add("mark-all") { [self] in toasts.attempt(markAll) }
    actions.add("undo") { [self] in
      let ids = idsToUndo
      idsToUndo = []
      toasts.dismiss()
      toasts.attempt { [self] in
        try await agent.mark(ids, asRead: false)
        list.reload(keepingSelection: true)
      }
    }
    actions.add("shortcuts") { [self] in
      Layout(PackageResources.shortcuts_ui)["window"].present(over: window)
    }
  }

  private func markSelection(asRead isRead: Bool) {
    var ids = list.selectedRows.map(\.id)
    // An old item that a banner opened is shown without a row.
    if ids.isEmpty, let shown = record.itemID { ids = [shown] }
    toasts.attempt { [self, ids] in try await agent.mark(ids, asRead: isRead) }
  }

  private func markAll() async throws {
    let ids = try await agent.markAllRead(list.filter)
    list.reload(keepingSelection: false)
    guard !ids.isEmpty else { return }
    idsToUndo = ids
    toasts.show(
      "Marked \(ids.count) \(ids.count == 1 ? "item" : "items") as read",
      button: ("Undo", "win.undo"))
  }
}
