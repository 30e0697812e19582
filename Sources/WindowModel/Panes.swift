/// The window's three panes, in reading order.
package enum Pane: Int, Sendable, CaseIterable, Comparable {
  case sidebar, list, record

  package static func < (left: Pane, right: Pane) -> Bool { left.rawValue < right.rawValue }
}

/// Which panes there is room for, and which of them has the user's attention.
package struct Panes: Sendable, Equatable {
  package var width: Int = 1060
  package var current: Pane = .list

  package init() {}

  package var visible: [Pane] {
    if width >= 900 { return Pane.allCases }
    guard width >= 640 else { return [current] }
    return current == .sidebar ? [.sidebar, .list] : [.list, .record]
  }
}
