import CloudKitClient
import CloudKitModel
import Credentials
import Inbox
import Platform

/// Lets the lookups and the writes that clients ask for at one time share their requests.
///
/// A signed-in account makes one request after the other, so the last of fifty would run out of time unsent.
@MainLoop
struct SharedRequests {
  private typealias Answers = [RecordAddress: RecordAnswer]
  private typealias Attempt = Result<WriteResult, any Error>

  private let lookups: Batcher<[RecordAddress], Answers>
  private let writes: Batcher<Write, Attempt>

  init(container: Container, writer: Writer) {
    lookups = Batcher(countInRound: \.count) { requests in
      let answers = await container.lookUp(requests.flatMap(\.self).distinct)
      return requests.map(Set.init).map { wanted in answers.filter { wanted.contains($0.key) } }
    }
    writes = Batcher(countInRound: Self.countInRequest) { await Self.send($0, by: writer) }
  }

  func lookUp(_ addresses: [RecordAddress]) async -> [RecordAddress: RecordAnswer] {
    do { return try await lookups.reply(to: addresses) } catch {
      return Dictionary(addresses.map { ($0, .unknown(error)) }) { $1 }
    }
  }

  /// It throws only if nothing has been sent, so it outlasts a cancellation.
  func perform(_ write: Write) async throws -> WriteResult {
    try await spawn { await Result(awaiting: { try await writes.reply(to: write).get() }) }.value
      .get()
  }

  /// A request is for one zone, and names each record once.
  private static func countInRequest(of writes: [Write]) -> Int {
    let place = writes[0].address
    var names: Set<String> = []
    var room = Writer.bytesInRequest
    return writes.prefix(Writer.writesInRequest).prefix { write in
      room -= write.edit?.approximateSize ?? 0
      let isBeside = write.address.database == place.database && write.address.zone == place.zone
      return room >= 0 && isBeside && names.insert(write.address.name).inserted
    }.count
  }

  private static func send(_ writes: [Write], by writer: Writer) async -> [Attempt] {
    let results: [WriteResult]
    do { results = try await writer.perform(writes) } catch {
      return writes.map { _ in .failure(error) }
    }
    var attempts: [Attempt] = []
    for (write, result) in zip(writes, results) {
      // A server refuses a whole request for one operation that it cannot read.
      let mayBeAnothersFault =
        writes.count > 1 && result.outcome == .notWritten
        && (result.failure as? CloudKitError)?.code == .badRequest
      attempts += mayBeAnothersFault ? await send([write], by: writer) : [.success(result)]
    }
    return attempts
  }
}
