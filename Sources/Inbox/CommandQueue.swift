import Platform
import Vocabulary

/// The items whose `on-change` has yet to succeed.
@MainLoop
package struct CommandQueue {

  let store: Store

  package func next(of subscription: String) throws -> Item? {
    try store.items(
      using: "INDEXED BY items_commands",
      where: "command = 'due' AND subscription = \(subscription) ORDER BY sequence LIMIT 1"
    ).first
  }

  package func length(of subscription: String) throws -> CommandQueueLength {
    let rows: (String) -> SQL = {
      "FROM items INDEXED BY items_commands WHERE command = \($0) AND subscription = \(subscription)"
    }
    return try store.database.first(
      """
      SELECT (SELECT count(*) \(rows("due"))), (SELECT count(*) \(rows("parked"))), (SELECT tries \(rows("due")) ORDER BY sequence LIMIT 1)
      """
    ) {
      CommandQueueLength(
        due: Int($0.integer()), parked: Int($0.integer()), failures: Int($0.integer()))
    }
      ?? CommandQueueLength(due: 0, parked: 0, failures: 0)
  }

  /// The runs that are queued or parked.
  package func count(of subscription: String) throws -> Int {
    let length = try length(of: subscription)
    return length.due + length.parked
  }

  package func finish(_ item: Item) throws {
    try store.database.run("UPDATE items SET command = NULL WHERE sequence = \(item.sequence)")
  }

  /// Keeps the item for ``retryParked()``, and lets the queue go on.
  package func park(_ item: Item) throws {
    try store.database.run("UPDATE items SET command = 'parked' WHERE sequence = \(item.sequence)")
  }

  /// Returns how often the item's command has failed now.
  package func countFailure(of item: Item) throws -> Int {
    try store.database.first(
      "UPDATE items SET tries = tries + 1 WHERE sequence = \(item.sequence) RETURNING tries"
    ) { Int($0.integer()) } ?? 0
  }

  /// Returns how many there were.
  package func retryParked() throws -> Int {
    try store.commit {
      store.publish(.commandsQueued)
      return try store.database.run(
        "UPDATE items SET command = 'due', tries = 0 WHERE command = 'parked'")
    }
  }
}
