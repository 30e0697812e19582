import CloudKitModel
import Configuration
import Platform

/// The agent's documented D-Bus interface, which is all that the window knows of items.
@MainLoop
package struct AgentConnection {
  package typealias Filter = [String: Variant]

  package struct Page: Sendable {
    package let rows: [ItemRow]
    /// `nil` after the last page.
    package let nextCursor: String?
  }

  /// The most items that the agent gives in one reply.
  package static let batchLimit: Int = 1000
  /// A call can include downloads, or a pass over the whole history.
  private static let timeout = Duration.seconds(600)

  package let bus: Bus
  package let object: BusObject

  package init(bus: Bus, name: String) {
    self.bus = bus
    object = BusObject(name, interface: Locations.applicationID)
  }

  @discardableResult
  package func call(_ method: String, _ arguments: Variant...) async throws -> JSON {
    try await bus.call(object, method, arguments, timeout: Self.timeout).first?.json ?? .null
  }

  /// Newest first. An empty cursor starts at the newest item.
  package func page(_ filter: Filter, after cursor: String, limit: Int) async throws -> Page {
    let reply = try await bus.call(
      object, "List", [.dictionary(filter), .string(cursor), .uint32(UInt32(limit))],
      timeout: Self.timeout)
    let rows = (reply.first?.elements ?? []).map { ItemRow(item: $0.json) }
    return Page(rows: rows, nextCursor: rows.count < limit ? nil : reply.last?.string)
  }

  /// Has the agent bring its search index up to date, which an empty search does.
  package func prepareSearch() {
    _ = bus.send(object, "List", [.dictionary(["search": .string("")]), .string(""), .uint32(1)])
  }

  package func mark(_ ids: [String], asRead isRead: Bool) async throws {
    for batch in ids.batches(of: Self.batchLimit) {
      try await call("MarkItems", .strings(batch), .bool(isRead))
    }
  }

  /// Returns the ids of the items that were unread, with which it can be undone.
  package func markAllRead(_ filter: Filter) async throws -> [String] {
    var filter = filter
    filter["all"] = .bool(false)
    var marked: [String] = []
    var nextCursor: String? = ""
    while let cursor = nextCursor {
      let page = try await page(filter, after: cursor, limit: Self.batchLimit)
      let ids = page.rows.filter(\.isUnread).map(\.id)
      try await mark(ids, asRead: true)
      marked += ids
      nextCursor = page.nextCursor
    }
    return marked
  }
}

extension BusError {
  /// No agent is on the bus, or it left before it answered.
  package var meansNoAgent: Bool {
    ["ServiceUnknown", "NameHasNoOwner", "NoReply"].contains { name.hasSuffix($0) }
  }
}
