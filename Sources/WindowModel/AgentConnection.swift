import CloudKitModel
import Configuration
import Platform

/// The agent's documented D-Bus interface, which is all that the window knows of items.
@MainLoop
package struct AgentConnection {
  package typealias Filter = [String: Variant]

  package let bus: Bus
  package let object: BusObject

  package init(bus: Bus, name: String) {
    self.bus = bus
    object = BusObject(name, interface: Locations.applicationID)
  }

  /// Calls can include downloads, or a pass over the whole history.
  @discardableResult
  package func call(_ method: String, _ arguments: Variant...) async throws -> JSON {
    try await bus.call(object, method, arguments, timeout: .seconds(600)).first?.json ?? .null
  }

  package func page(_ filter: Filter, after cursor: String, limit: Int) async throws -> (
    rows: [ItemRow], cursor: String
  ) {
    let reply = try await bus.call(
      object, "List", [.dictionary(filter), .string(cursor), .uint32(UInt32(limit))],
      timeout: .seconds(600))
    return (
      (reply.first?.elements ?? []).map { ItemRow(item: $0.json) }, reply.last?.string ?? cursor
    )
  }

  package func mark(_ ids: [String], asRead isRead: Bool) async throws {
    for batch in ids.batches(of: 1000) {
      try await call("MarkItems", .strings(batch), .bool(isRead))
    }
  }

  /// Returns the ids of the items that were unread, with which it can be undone.
  package func markAllRead(_ filter: Filter) async throws -> [String] {
    var filter = filter
    filter["all"] = .bool(false)
    var (marked, cursor) = ([String](), "")
    while true {
      let next = try await page(filter, after: cursor, limit: 1000)
      guard !next.rows.isEmpty else { return marked }
      let ids = next.rows.filter(\.isUnread).map(\.id)
      try await mark(ids, asRead: true)
      marked += ids
      cursor = next.cursor
    }
  }
}
