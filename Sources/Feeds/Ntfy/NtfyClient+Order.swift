import CloudKitModel

extension NtfyClient {
  /// How many topics of one replay are worth a request of their own.
  private static let reorderingLimit = 3

  /// The value of `since` that starts a replay at `time`, or at the start of the cache.
  static func since(_ time: Timestamp?) -> String {
    time.map { String($0.milliseconds / 1000) } ?? "all"
  }

  /// The server orders a replay of several topics by the second only. Where that leaves the edits of
  /// one message in doubt, their topic is asked for alone.
  func inSentOrder(_ messages: [NtfyMessage]) async -> [NtfyMessage] {
    let sameSecond = messages.indices.grouped {
      [messages[$0].address.json, messages[$0].time.json]
    }
    let ties = sameSecond.map(\.members).filter { $0.count > 1 }
    var ordered = messages
    for (topic, groups) in ties.grouped(by: { messages[$0[0]].topic }).prefix(Self.reorderingLimit)
    {
      var places: [String: Int] = [:]
      // Without an answer, the order of the replay is the best there is.
      try? await poll([topic], since: Self.since(messages[groups[0][0]].time)) { alone in
        for message in alone { places[message.id] = places.count }
      }
      for group in groups {
        let sorted = group.map { messages[$0] }.sorted {
          places[$0.id, default: 0] < places[$1.id, default: 0]
        }
        for (index, message) in zip(group, sorted) { ordered[index] = message }
      }
    }
    return ordered
  }
}
