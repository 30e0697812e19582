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

  /// The hour for today, the weekday for the last few days, and else the date.
  package func time(at now: Timestamp) -> String {
    guard let changedAt else { return "" }
    if changedAt.local("%F") == now.local("%F") { return changedAt.local("%H:%M") }
    if changedAt < now, now - changedAt < .seconds(6 * 86_400) { return changedAt.local("%a") }
    return changedAt.local(changedAt.local("%Y") == now.local("%Y") ? "%-d %b" : "%-d %b %Y")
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
    var unknown = Set(page.map(\.id))
    for row in all { unknown.remove(row.id) }
    let new = page.filter { unknown.contains($0.id) }
    all += new
    return new.map(\.id)
  }

  /// Takes in the newest rows. One that has been read meanwhile stays where it is.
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

  /// Starts again from `rows`, but for those that the user has selected.
  package mutating func replace(with rows: [ItemRow], keeping selected: Set<String>) {
    let missing = selected.subtracting(rows.map(\.id))
    let kept = all.enumerated().filter { missing.contains($1.id) }
    all = rows
    for (position, row) in kept { all.insert(row, at: min(position, all.count)) }
  }

  /// Follows the signal `ItemsChanged`. A row that is read stays, so nothing moves under the user.
  package mutating func change(
    _ ids: Set<String>, to state: String, listsReadItems: Bool, selected: Set<String>
  ) {
    for index in all.indices where ids.contains(all[index].id) {
      all[index].isUnread = state == "unread"
    }
    if state == "removed" {
      all.removeAll { ids.contains($0.id) }
    } else if !listsReadItems, state == "superseded" || state == "withdrawn" {
      all.removeAll { ids.contains($0.id) && !selected.contains($0.id) }
    }
  }
}
