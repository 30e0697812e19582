import AgentAPI
import CloudKitModel
import Platform
import Rendering

/// Selects rows, opens their record, and marks them as read.
@MainLoop
package final class Selection {
  /// The next page is asked for when only so many rows are left.
  private static let rowsAhead = 10

  private let agent: any AgentLink
  private let list: ListModel
  private let record: RecordModel
  private let writes: WriteModel
  private let offers: Offers
  private let views: ViewLink
  /// Where it was when its rows left the list.
  private var anchor = 0
  /// The item that the user has marked as unread while it is shown, or that showing has marked already.
  private var settledID: String?

  init(
    agent: any AgentLink, list: ListModel, record: RecordModel, writes: WriteModel, offers: Offers,
    views: ViewLink
  ) {
    self.agent = agent
    self.list = list
    self.record = record
    self.writes = writes
    self.offers = offers
    self.views = views
  }

  /// The selected rows' ids, or that of an old item which a banner has opened without a row.
  package var ids: [String] {
    list.rows.selected.map(\.id).nonEmpty ?? record.startID.map { [$0] } ?? []
  }

  /// What heads the record's pane while no record is open.
  package var title: String {
    let rows = list.rows.selected
    if rows.count == 1 { return rows[0].title }
    guard !ids.isEmpty else { return "" }
    return localized("{count} Item Selected", plural: "{count} Items Selected", count: ids.count)
  }

  package func select(_ ids: Set<String>) {
    let old = list.rows.selection
    list.edit { $0.select(ids) }
    let rows = list.rows.selected
    offers.take(rows)
    if let first = rows.first { anchor = list.rows.position(of: first.id) ?? 0 }
    let single = rows.count == 1 && rows[0].hasRecord ? rows[0] : nil
    guard list.rows.selection != old || single?.id != record.startID else { return }
    offers.find(for: rows)
    settledID = nil
    if writes.running.isEmpty { writes.batch = nil }
    record.open(single?.id, row: single)
  }

  /// Selects nothing, so that the next move leads to the first row.
  func reset() {
    select([])
    anchor = 0
  }

  /// Returns whether there is a row in that direction.
  func move(by step: Int) -> Bool {
    let positions = list.rows.all.indices.filter {
      list.rows.selection.contains(list.rows.all[$0].id)
    }
    let edge = step > 0 ? positions.last : positions.first
    var position = edge.map { $0 + step } ?? min(anchor, list.rows.all.count - 1)
    if position < 0, !list.rows.waiting.isEmpty {
      position = list.rows.waiting.count - 1
      list.edit { $0.release() }
    }
    guard list.rows.all.indices.contains(position) else { return false }
    select([list.rows.all[position].id])
    if position > list.rows.all.count - Self.rowsAhead { list.loadOlder() }
    return true
  }

  package func mark(asRead isRead: Bool) {
    settledID = record.id
    views.attempt { [agent, ids] in try await agent.mark(ids, asRead: isRead) }
  }

  /// An item is read once its record has been drawn where the user can see it.
  func recordIsInView() {
    guard let id = record.id, let reply = record.reply, !record.isAway, id != settledID else {
      return
    }
    settledID = id
    let row = list.rows.position(of: id).map { list.rows.all[$0] }
    guard row?.isUnread ?? (reply.item.state == .unread) else { return }
    views.attempt { [agent] in try await agent.mark([id], asRead: true) }
  }
}
