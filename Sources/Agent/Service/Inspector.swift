import AgentAPI
import CloudKitModel
import Desktop
import Feeds
import Inbox
import Platform

/// Gathers what a client shows of a record.
@MainLoop
struct Inspector {
  let history: History
  let records: Records
  let files: RecordFiles
  let preferences: Preferences

  func reply(for item: Item, following fields: [String], _ depth: RecordDepth) async throws
    -> RecordReply
  {
    guard fields.isEmpty else {
      let (record, address) = try await records.follow(fields, from: item)
      let (located, failure) = await files.located(record, of: item, downloads: depth == .files)
      return await reply(
        with: Records.Current(record: located, assetFailure: failure), at: address, for: item)
    }
    var current: Records.Current
    var isGone = item.reason == .deleted
    do {
      current =
        try await depth == .stored
        ? stored(item) : records.current(of: item, downloads: depth == .files)
    } catch AgentFault.recordGone {
      (current, isGone) = (try await stored(item), true)
    }
    if depth != .stored { records.noteShowing(current, of: item) }
    var reply = await reply(with: current, at: item.address, for: item)
    (reply.isGone, reply.previous) = (isGone && current.isStale, try history.copy(before: item))
    reply.actions = Offer.all(for: item, preferences: preferences).map(\.report)
    reply.hasHandler = preferences.rules(for: item).handler != nil
    return reply
  }

  private func stored(_ item: Item) async throws -> Records.Current {
    guard let copy = try history.lastCopy(of: item) else {
      return Records.Current(isStale: item.address != nil)
    }
    return Records.Current(
      record: await files.located(copy, of: item, downloads: false).record, isStale: true)
  }

  private func reply(with current: Records.Current, at address: RecordAddress?, for item: Item)
    async -> RecordReply
  {
    var reply = RecordReply(item: item.report, record: current.record?.withOverflowResolved)
    (reply.isStale, reply.problem) = (current.isStale, current.assetFailure.map { "\($0)" })
    if let record = current.record, !current.isStale {
      reply.references = await records.references(
        through: record.links, of: record, at: address, for: item)
    }
    return reply
  }
}
