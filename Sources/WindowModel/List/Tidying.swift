import AgentAPI
import CloudKitModel
import Platform
import Rendering

/// Clears items away, in ways that can be undone.
@MainLoop
package struct Tidying {
  private let agent: any AgentLink
  private let list: ListModel
  private let selection: Selection
  private let undo: UndoStack
  private let views: ViewLink

  init(
    agent: any AgentLink, list: ListModel, selection: Selection, undo: UndoStack, views: ViewLink
  ) {
    self.agent = agent
    self.list = list
    self.selection = selection
    self.undo = undo
    self.views = views
  }

  package func markAllRead() {
    guard list.place.hasItems else { return }
    var filter = list.filter
    filter.includesRead = false
    views.attempt { [filter] in
      var marked: [String] = []
      var cursor: String = ""
      while case let page = try await agent.list(filter, after: cursor, limit: AgentReply.pageLimit),
        !page.items.isEmpty
      {
        try await agent.mark(page.items.map(\.id), asRead: true)
        marked = marked + page.items.map(\.id)
        cursor = page.cursor
      }
      if !list.filter.includesRead { selection.select([]) }
      list.reload()
      guard !marked.isEmpty else { return }
      undo.push(.markedRead(ids: marked))
      views.onEffect(
        .toast(
          localized(
            "Marked {count} item as read", plural: "Marked {count} items as read",
            count: marked.count), offersUndo: true))
    }
  }

  package func forgetSelection() {
    let rows = list.rows.selected
    guard list.mode == .changes, list.place.hasItems, !rows.isEmpty else { return }
    let ids = rows.flatMap { [$0.id] + $0.twins }
    undo.push(.forgotten(ids: ids, from: list.rows, generation: list.generation))
    list.hidden.formUnion(ids)
    list.edit { $0.remove(Set(ids)) }
    selection.select([])
    views.onEffect(
      .toast(
        localized("Forgot {count} item", plural: "Forgot {count} items", count: rows.count),
        offersUndo: true))
    views.onEffect(.focus(.list))
  }
}
