import CloudKitClient
import CloudKitModel
import Credentials
import Inbox
import Platform

/// Writes as this device: at most once, with a true report, and hiding nobody else's change.
@MainLoop
package struct Writer {
  /// For the write's reply, and then again for settling it without one.
  private static let patience = Duration.seconds(15)

  private let container: Container
  private let journal: WriteJournal
  private let account: String
  private let isAgent: Bool
  private let clock: any Timekeeper

  package init(
    container: Container, journal: WriteJournal, account: String, isAgent: Bool,
    clock: any Timekeeper
  ) {
    self.container = container
    self.journal = journal
    self.account = account
    self.isAgent = isAgent
    self.clock = clock
  }

  /// Takes up to 200 writes to one zone. It throws only before anything has been sent.
  package func perform(_ writes: [Write]) async throws -> [WriteResult] {
    guard let place = writes.first?.address else { return [] }
    let database = container.database(place.database)
    try await container.respectThrottle()
    let entries = try journal.begin(writes, of: account, byAgent: isAgent)
    var results: [WriteResult]
    do {
      results = try await send(writes, to: database, in: place.zone)
    } catch {
      results = writes.map { _ in WriteResult(outcome: Self.outcome(after: error), failure: error) }
    }
    if results.contains(where: { $0.outcome == .unknown }),
      let found = await lookUp(writes, in: database)
    {
      results = zip(writes, results).map { write, result in
        guard result.outcome == .unknown else { return result }
        return WriteResult(
          outcome: write.outcome(
            finding: found[write.address.name], device: container.clientID, isAtOnce: true),
          failure: result.failure)
      }
    }
    // An entry that stays open is settled by the feed, so the outcome is reported regardless.
    try? journal.end(entries, with: results.map(\.outcome))
    return results
  }

  private func send(_ writes: [Write], to database: CloudDatabase, in zone: ZoneID) async throws
    -> [WriteResult]
  {
    let operations = writes.map { write in
      var record = write.edit ?? Record(name: write.address.name, type: nil)
      record.changeTag = write.base?.changeTag
      return RecordOperation(
        write.edit == nil ? .delete : write.base == nil ? .create : .update, record)
    }
    let replies = try await clock.withDeadline(Self.patience) {
      try await database.modify(operations, in: zone)
    }
    guard replies.count == writes.count else { throw FeedFault.incompleteReply }
    return zip(writes, replies).map { write, reply in
      switch reply {
      case .success(.saved(let record)):
        WriteResult(outcome: .written(own: .saved(write.completing(record))), failure: nil)
      case .success(let deletion): WriteResult(outcome: .written(own: deletion), failure: nil)
      case .failure(let error): WriteResult(outcome: Self.outcome(after: error), failure: error)
      }
    }
  }

  /// Only a plain refusal, or a request that never left, shows that nothing was written.
  private static func outcome(after error: any Error) -> Write.Outcome {
    if let error = error as? CloudKitError {
      return error.code.httpStatus < 500 ? .notWritten : .unknown
    }
    return error.isLinkFailure || error is KeyringUnavailable
      || error is CredentialFault
      ? .notWritten : .unknown
  }

  /// `nil` if the server stays out of reach.
  private func lookUp(_ writes: [Write], in database: CloudDatabase) async -> [String: Record]? {
    try? await clock.withDeadline(Self.patience) { [clock] in
      var backoff = Backoff()
      while true {
        do {
          return try await database.lookup(writes.map(\.address.name), in: writes[0].address.zone)
        } catch {
          await clock.sleep(
            for: max(backoff.next(on: clock), (error as? CloudKitError)?.retryAfter ?? .zero))
          try Task.checkCancellation()
        }
      }
    }
  }
}
