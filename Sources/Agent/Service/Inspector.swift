import AgentAPI
import CloudKitModel
import Desktop
import Feeds
import Inbox
import Platform
import Vocabulary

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
      current = try await stored(item)
      isGone = true
    }
    if depth != .stored { records.noteShowing(current, of: item) }
    var reply = await reply(with: current, at: item.address, for: item)
    reply.isGone = isGone && current.isStale
    reply.previous = try history.copy(before: item) ?? current.record.flatMap(item.previous(from:))
    reply.actions = Offer.all(for: item, preferences: preferences).map(\.report)
    reply.hasHandler = preferences.rules(for: item).handler != nil
    return reply
  }

  /// Returns the file's path. A stored address may have expired, so a fresh one is tried after it.
  func download(_ file: FileAddress, of item: Item, progress: @escaping (Int) -> Void) async throws
    -> String
  {
    func fetch(from record: Record?) async throws -> String {
      guard
        let asset = record?.displayFields.first(where: { $0.name == file.field })?.value.assets
          .dropFirst(file.index).first
      else {
        throw AgentError.invalid("the record has no such file in \(file.field)")
      }
      let alone = Record(name: "", type: nil, fields: [file.field: .asset(asset)])
      let (located, failure) = await files.cache.withAssets(
        alone, of: item, download: files.download(for: item, progress: progress))
      guard let path = located.fields[file.field]?.assets.first?.downloadPath else {
        throw failure ?? FeedFault.noAttachmentAddress
      }
      return path
    }
    guard file.following.isEmpty else {
      return try await fetch(from: records.follow(file.following, from: item).record)
    }
    do { return try await fetch(from: history.lastCopy(of: item)) } catch
      where !item.isMessage && (error is DownloadRefused || error is AgentError)
    {
      return try await fetch(from: records.fetch(item))
    }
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
    reply.isStale = current.isStale
    reply.problem = current.assetFailure.map { "\($0)" }
    if let record = current.record, !current.isStale {
      reply.references = await records.references(
        through: record.links, of: record, at: address, for: item)
    }
    return reply
  }
}
