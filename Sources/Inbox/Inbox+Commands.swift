import Platform

/// The queue of `on-change` runs.
extension Inbox {
  private enum CommandState: Int64 {
    case done, due, parked
  }

  package func nextCommand(of subscription: String) throws -> Item? {
    try items(
      using: "INDEXED BY items_due",
      where: "command = 1 AND subscription = \(subscription) ORDER BY sequence LIMIT 1"
    ).first
  }

  package func finishCommand(for item: Item) throws { try setCommand(.done, for: item) }

  /// Keeps the item for ``retryParkedCommands()``, and lets the queue go on.
  package func parkCommand(for item: Item) throws { try setCommand(.parked, for: item) }

  /// Returns how often the item's command has failed now.
  package func countFailure(for item: Item) throws -> Int {
    try database.first(
      "UPDATE items SET tries = tries + 1 WHERE sequence = \(item.sequence) RETURNING tries"
    ) { Int($0.integer()) } ?? 0
  }

  /// Returns how many there were.
  package func retryParkedCommands() throws -> Int {
    try database.run(
      "UPDATE items SET command = \(CommandState.due.rawValue), tries = 0 WHERE command = \(CommandState.parked.rawValue)"
    )
  }

  private func setCommand(_ state: CommandState, for item: Item) throws {
    try database.run(
      "UPDATE items SET command = \(state.rawValue) WHERE sequence = \(item.sequence)")
  }
}
