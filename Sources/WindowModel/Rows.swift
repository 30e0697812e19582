import AgentAPI
import CloudKitModel
import Platform

/// One item, as the list shows it.
package struct ItemRow: Sendable, Equatable {
  package let id: String
  package let title: String
  package let text: String
  package let changedAt: Timestamp?
  package var isUnread: Bool

  package init(item: JSON) {
    id = item["id"].string ?? ""
    title = (item["title"].string ?? "").shortened(to: 120).printableLine
    let body = (item["body"].string ?? "").shortened(to: 120).printableLine
    text = body == title ? "" : body
    changedAt = item["changedAt"].string.flatMap(Timestamp.init(iso8601:))
    isUnread = !item["read"].isTrue
  }

  /// What a screen reader says.
  package var spokenName: String { isUnread ? "Unread: " + title : title }

  /// The time of day for today, the weekday for the last six days, and otherwise the date.
  package func time(at now: Timestamp) -> String {
    guard let changedAt else { return "" }
    if changedAt.local("%F") == now.local("%F") { return changedAt.local("%H:%M") }
    if changedAt < now, now - changedAt < .seconds(6 * 86_400) { return changedAt.local("%a") }
    let isThisYear = changedAt.local("%Y") == now.local("%Y")
    return changedAt.local(isThisYear ? "%-d %b" : "%-d %b %Y")
  }
}

/// The rows that have been loaded, newest first.
package struct Rows: Sendable, Equatable {
  package private(set) var all: [ItemRow]

  package init(_ rows: [ItemRow] = []) { all = rows }

  package var ids: [String] { all.map(\.id) }

  package func position(of id: String) -> Int? { all.firstIndex { $0.id == id } }

  /// Adds an older page, and returns the ids that were new.
  package mutating func append(_ page: [ItemRow]) -> [String] {
    // The page is small and the list may be long, so the set is made of the page.
    let unknown = Set(page.map(\.id)).subtracting(all.lazy.map(\.id))
    let new = page.filter { unknown.contains($0.id) }
    all += new
    return new.map(\.id)
  }

  /// Inserts or updates the newest rows. A row that `newest` lacks, having been read, stays.
  package mutating func merge(newest: [ItemRow]) {
    var next = 0
    for row in newest {
      if let known = position(of: row.id) {
        all[known] = row
        next = known + 1
      } else {
        all.insert(row, at: next)
        next += 1
      }
    }
  }

  /// Replaces all rows, except that a selected row stays even if `rows` lacks it.
  package mutating func replace(with rows: [ItemRow], keeping selected: Set<String>) {
    let missing = selected.subtracting(rows.map(\.id))
    let kept = all.enumerated().filter { missing.contains($1.id) }
    all = rows
    for (position, row) in kept { all.insert(row, at: min(position, all.count)) }
  }

  /// Applies the signal `ItemsChanged`. A row that is read stays, so nothing moves under the user.
  package mutating func change(
    _ ids: Set<String>, to state: ItemState, listsReadItems: Bool, selected: Set<String>
  ) {
    for index in all.indices where ids.contains(all[index].id) {
      all[index].isUnread = state == .unread
    }
    switch state {
    case .unread, .read: break
    case .removed: all.removeAll { ids.contains($0.id) }
    case .superseded, .withdrawn:
      if !listsReadItems { all.removeAll { ids.contains($0.id) && !selected.contains($0.id) } }
    }
  }
}
