import AgentAPI
import CloudKitModel
import Platform
import Rendering

/// Marking items as read, and forgetting them.
extension InboxModel {
  package func mark(asRead isRead: Bool) {
    selection.settledID = record.id
    attempt { [agent, ids = selectedIDs] in try await agent.mark(ids, asRead: isRead) }
  }

  package func markAllRead() {
    guard list.place.hasItems else { return }
    var filter = list.filter
    filter.includesRead = false
    attempt { [self, filter] in
      var marked: [String] = []
      var cursor: String = ""
      while case let page = try await agent.list(filter, after: cursor, limit: AgentReply.pageLimit),
        !page.items.isEmpty
      {
        try await agent.mark(page.items.map(\.id), asRead: true)
        marked = marked + page.items.map(\.id)
        cursor = page.cursor
      }
      if !list.filter.includesRead { select([]) }
      list.reload()
      guard !marked.isEmpty else { return }
      undo.push(.markedRead(ids: marked))
      onEffect(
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
    select([])
    onEffect(
      .toast(
        localized("Forgot {count} item", plural: "Forgot {count} items", count: rows.count),
        offersUndo: true))
    onEffect(.focus(.list))
  }
}
