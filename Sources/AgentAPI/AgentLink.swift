import CloudKitModel
import Diagnostics
import Platform
import Vocabulary

/// A way to the agent. Cancelling a task ends its request there too.
@MainLoop
package protocol AgentLink: Sendable {
  /// Throws an ``AgentError``.
  func reply(to request: AgentRequest) async throws -> AgentReply
}

/// The arguments of a reply.
package struct AgentReply: Sendable {
  /// Rises with each release that changes the interface.
  package static let revision: UInt32 = 4
  package static let empty: AgentReply = AgentReply(arguments: [])
  /// The most items or rows in one reply.
  package static let pageLimit: Int = 1000

  /// A page ends once its records have this many bytes.
  package static let pageBytes: Int = 2 << 20
  /// A larger reply is refused. By default a bus drops whoever sends a message of 32 MiB.
  package static let byteLimit: Int = 24 << 20

  package let arguments: [Variant]

  package init(arguments: [Variant]) { self.arguments = arguments }

  package init(_ value: some JSONRepresentable, cursor: String? = nil) {
    arguments = [Variant(json: value.json)] + (cursor.map { [.string($0)] } ?? [])
  }

  var value: JSON { arguments.first?.json ?? .null }
  var cursor: String { arguments.dropFirst().first?.string ?? "" }
}

extension AgentLink {
  /// For a request whose reply says nothing.
  package func send(_ request: AgentRequest) async throws { _ = try await reply(to: request) }

  /// Throws ``AgentError/older`` if the agent has been running since before an upgrade.
  package func checkRevision() async throws {
    let revision = try await reply(to: .revision).value.count
    guard revision >= AgentReply.revision else { throw AgentError.older }
  }

  package func status() async throws -> AgentStatus {
    AgentStatus(json: try await reply(to: .status).value)
  }

  package func log(_ query: LogQuery) async throws -> (events: [Event], cursor: String) {
    let reply = try await reply(to: .log(query))
    return (reply.value.elements.compactMap(Event.init(json:)), reply.cursor)
  }

  package func list(_ filter: ItemFilter, after cursor: String = "", limit: Int) async throws -> (
    items: [ItemReport], cursor: String
  ) {
    let reply = try await reply(to: .list(filter, cursor: cursor, limit: limit))
    return (reply.value.elements.map(ItemReport.init(json:)), reply.cursor)
  }

  package func record(_ id: String, following fields: [String] = [], _ depth: RecordDepth)
    async throws -> RecordReply
  {
    RecordReply(json: try await reply(to: .record(id: id, following: fields, depth)).value)
  }

  /// The path of a picture that stands for the item in a list.
  package func picture(of id: String) async throws -> String? {
    try await reply(to: .picture(id: id)).value.string?.nonEmpty
  }

  package func actions(of id: String) async throws -> [ActionOffer] {
    try await reply(to: .actions(id: id)).value.elements.map(ActionOffer.init(json:))
  }

  package func perform(_ action: String, on id: String, _ options: ActOptions) async throws
    -> WriteReceipt
  {
    WriteReceipt(json: try await reply(to: .perform(id: id, action: action, options)).value)
  }

  package func edit(_ id: String, fields: [String], _ options: ActOptions) async throws
    -> WriteReceipt
  {
    WriteReceipt(json: try await reply(to: .edit(id: id, fields: fields, options)).value)
  }

  package func records(_ query: RecordsQuery, limit: Int) async throws -> RecordsPage {
    RecordsPage(json: try await reply(to: .records(query, limit: limit)).value)
  }

  /// Some of the records that refer to this one.
  package func referrers(of id: String, after cursor: String?) async throws -> ReferrersPage {
    ReferrersPage(
      json: try await reply(to: .referrersPage(id: id, after: cursor, limit: 200)).value)
  }

  /// Returns the file's path.
  package func download(_ file: FileAddress) async throws -> String {
    try await reply(to: .download(file)).value.string ?? ""
  }

  package func mark(_ ids: [String], asRead isRead: Bool) async throws {
    for batch in ids.batches(of: AgentReply.pageLimit) {
      try await send(.markItems(ids: batch, asRead: isRead))
    }
  }

  /// Returns how many parked items have been queued again.
  package func retry() async throws -> Int { try await reply(to: .retry).value.count }
}
