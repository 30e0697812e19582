import CloudKitModel
import Desktop
import Feeds
import Inbox
import Platform

/// Gets the files of items' records into the cache.
@MainLoop
struct RecordFiles {
  /// A list asks for many thumbnails, so a file that nobody has chosen is fetched only if small.
  private static let thumbnailLimit: Int64 = 4 << 20
  /// A larger attachment is not fetched before it is wanted.
  private static let attachmentLimit: Int64 = 15 << 20

  let history: History
  let feeds: any FeedDirectory
  let cache: RecordCache
  let failures: FailureLog
  let clock: any Timekeeper

  /// The record with a path in each file that is here, or could be downloaded if `downloads` allows that.
  func located(
    _ record: Record, of item: Item, only field: String? = nil, downloads: Bool = true,
    progress: (Int, Int) -> Void = { _, _ in }
  ) async -> (record: Record, failure: (any Error)?) {
    await cache.withAssets(
      record, of: item, only: field, download: downloads ? download(for: item) : nil,
      progress: progress)
  }

  func download(for item: Item, progress: @escaping (Int) -> Void = { _ in })
    -> RecordCache.Download
  {
    { [feeds] asset, path in
      try await feeds.feed(for: item).download(asset, to: path, progress: progress)
    }
  }

  /// The path of a picture that can stand for the item in a list.
  func thumbnail(of item: Item, preferring field: String?) async throws -> String? {
    guard let record = try history.copy(of: item) else { return nil }
    let small = record.displayFields.filter { _, value in
      (1...4).contains(value.assets.count)
        && value.assets.allSatisfy { $0.size ?? .max <= Self.thumbnailLimit }
    }
    // A log file may come before the screenshot.
    for field in field.map({ [$0] }) ?? small.prefix(3).map(\.name) {
      let (located, _) = await located(
        record, of: item, only: field, downloads: !Connectivity.isMetered)
      cache.release(located)
      if let path = RecordCache.picture(in: located[field])
        ?? RecordCache.heicPicture(in: located[field])
      {
        return path
      }
    }
    return nil
  }

  /// The path of the first picture in `field`, as the item's change left it.
  func picture(in field: String, of item: Item) async -> String? {
    guard let record = try? history.copy(of: item) else { return nil }
    let (located, failure) = await located(record, of: item, only: field)
    if let failure {
      failures.report(failure, while: "\(item.subscription): the banner has no picture")
    }
    return RecordCache.picture(in: located[field])
  }

  /// An ntfy server soon drops an attachment, so one that is not too large is fetched on arrival.
  func secureAttachment(of item: Item) async {
    guard let record = try? history.copy(of: item), let asset = record["attachment"]?.assets.first,
      asset.size ?? .max <= Self.attachmentLimit, !asset.hasExpired(at: clock.now),
      !Connectivity.isMetered
    else { return }
    let (located, failure) = await located(record, of: item)
    cache.release(located)
    if let failure {
      failures.report(failure, while: "\(item.subscription): an attachment was not fetched")
    }
  }
}
