import AgentAPI
import Vocabulary

/// The rows that have been loaded, newest first. While any is selected they hold still: new ones wait
/// above them, and those that no longer belong stay.
package struct Rows: Sendable, Equatable {
  package private(set) var all: [ListRow] = []
  package private(set) var waiting: [ListRow] = []
  package private(set) var selection: Set<String> = []

  package init(_ rows: [ListRow] = []) { append(rows) }

  package var ids: [String] { all.map(\.id) }
  package var selected: [ListRow] {
    selection.isEmpty ? [] : all.filter { selection.contains($0.id) }
  }
  var knownIDs: Set<String> { Set((waiting + all).flatMap { [$0.id] + $0.twins }) }

  package func position(of id: String) -> Int? {
    all.firstIndex { $0.id == id || $0.twins.contains(id) }
  }

  package mutating func select(_ ids: Set<String>) {
    selection = ids.intersection(all.lazy.map(\.id))
    if selection.isEmpty { release() }
  }

  /// Lets the waiting rows in, and the leaving ones go.
  package mutating func release() {
    let arriving = Set(waiting.map(\.id))
    all =
      waiting
      + all.filter { !arriving.contains($0.id) && (!$0.isLeaving || selection.contains($0.id)) }
    waiting = []
  }

  /// Lets the waiting rows in, if the selected ones then stay among the first `room`.
  mutating func admit(within room: Int) {
    guard !waiting.isEmpty, let last = all.lastIndex(where: { selection.contains($0.id) }),
      last + waiting.count < room
    else { return }
    all = waiting + all
    waiting = []
  }

  /// Adds an older page.
  mutating func append(_ page: [ListRow]) {
    let known = knownIDs
    for row in page where !known.contains(row.id) && !Self.join(row, toTwinIn: &all) {
      all.append(row)
    }
  }

  /// Takes the newest changes.
  package mutating func add(newest: [ListRow]) {
    let known = knownIDs
    for row in newest.prefix(while: { !known.contains($0.id) }).reversed()
    where !Self.join(row, toTwinIn: &waiting) && !Self.join(row, toTwinIn: &all) {
      waiting.insert(row, at: 0)
    }
    if selection.isEmpty { release() }
  }

  /// Takes the list as it is now, from its top.
  ///
  /// - Parameter keepsLeaving: A row that is gone stays even if it is not selected.
  package mutating func replace(with fresh: [ListRow], keepsLeaving: Bool) {
    let rows = Rows(fresh).all
    guard !selection.isEmpty else {
      all = rows
      waiting = []
      return
    }
    let byID = Dictionary(rows.flatMap { row in ([row.id] + row.twins).map { ($0, row) } }) {
      first, _ in first
    }
    let shown = Set(all.flatMap { [$0.id] + $0.twins })
    // What is new comes above the first row that was there before and has not moved.
    let old = Dictionary(all.map { ($0.id, $0.changedAt) }) { first, _ in first }
    let above = rows.prefix { old[$0.id] != $0.changedAt }
    waiting = above.filter { !shown.contains($0.id) }
    all = all.compactMap { row in
      if let current = byID[row.id] { return current.id == row.id ? current : row }
      var leaving = row
      leaving.isLeaving = true
      return keepsLeaving || selection.contains(row.id) ? leaving : nil
    }
    // Any other takes its place among them, as one does that has been marked as unread.
    for (previous, row) in zip(rows.dropFirst(above.count), rows.dropFirst(above.count + 1))
    where !shown.contains(row.id) {
      all.insert(row, at: position(of: previous.id).map { $0 + 1 } ?? all.count)
    }
  }

  package mutating func change(_ ids: Set<String>, to state: ItemState, listsReadItems: Bool) {
    guard state != .removed else { return remove(ids) }
    let leaves = state != .unread && state != .read && !listsReadItems
    waiting.removeAll { ids.contains($0.id) && state != .unread && !listsReadItems }
    for index in waiting.indices where ids.contains(waiting[index].id) {
      waiting[index].isUnread = state == .unread
    }
    for index in all.indices where ids.contains(all[index].id) {
      all[index].isUnread = state == .unread
      all[index].isLeaving = leaves
    }
    if selection.isEmpty { release() }
  }

  /// Puts rows back where they stood in `earlier`.
  mutating func restore(_ ids: Set<String>, from earlier: Rows) {
    var place = earlier.all.lazy.compactMap { [self] in position(of: $0.id) }.first ?? 0
    for row in earlier.all {
      if let position = position(of: row.id) {
        place = position + 1
      } else if ids.contains(row.id) {
        all.insert(row, at: place)
        place += 1
      }
    }
  }

  mutating func remove(_ ids: Set<String>) {
    all.removeAll { ids.contains($0.id) }
    waiting.removeAll { ids.contains($0.id) }
    select(selection)
  }

  /// Twins come close together, so only the ends of a long list are looked at.
  private static func join(_ row: ListRow, toTwinIn rows: inout [ListRow]) -> Bool {
    guard row.subscription != nil,
      let index = (Array(rows.indices.prefix(300)) + rows.indices.suffix(300)).first(where: {
        rows[$0].isTwin(of: row)
      })
    else { return false }
    rows[index].twins.append(row.id)
    return true
  }
}
