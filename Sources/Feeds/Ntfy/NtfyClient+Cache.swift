import CloudKitModel
import Platform

/// The server's cache of messages, read as records in their latest state.
extension NtfyClient {
  func messages(in topic: String) async throws -> [Record] {
    var latest: [RecordAddress: (place: Int, record: Record)] = [:]
    var count = 0
    try await poll([topic], since: Self.since(nil)) {
      messages in
      for message in messages where message.isChange && message.event != .clear {
        count += 1
        latest[message.address] = message.event == .message ? (count, message.record) : nil
      }
    }
    return latest.values.sorted { $0.place < $1.place }.map(\.record)
  }

  func latestState(at address: RecordAddress, lastCopy: Record?) async throws -> Record? {
    var latest = lastCopy
    try await poll(
      [address.zone.name], since: Self.since(lastCopy?.modified?.time)
    ) { messages in
      for message in messages where message.address == address && message.event != .clear {
        latest = message.event == .message ? message.record : nil
      }
    }
    // The copy may have the long text that the server only attaches.
    return latest?.version == lastCopy?.version ? lastCopy : latest
  }
}
