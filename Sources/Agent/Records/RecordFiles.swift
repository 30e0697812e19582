import AgentAPI
import CloudKitModel
import Desktop
import Feeds
import Inbox
import Platform

/// Gets the files of records into the cache, by a fresh address where the old one has expired.
@MainLoop
struct RecordFiles {
  /// A record with a path in each file that is here.
  struct Located {
    let record: Record
    /// Why one is not.
    let fault: (any Error)?

    /// Throws unless each missing file is one that can never be had.
    func withEveryFileThatExists() throws -> Record {
      guard let fault, !RecordFiles.isFinal(fault) else { return record }
      throw fault
    }
  }

  /// A list asks for many thumbnails, so a file that nobody has chosen is fetched only if small.
  private static let thumbnailLimit: Int64 = 4 << 20
  /// A larger attachment is not fetched before it is wanted.
  private static let attachmentLimit: Int64 = 15 << 20

  let history: History
  let feeds: any FeedDirectory
  let lookups: RecordLookups
  let cache: RecordCache
  let failures: FailureLog
  let clock: any Timekeeper

  /// - Parameters:
  ///   - progress: Is told how many of how many files have been dealt with.
  ///   - bytes: Is told how much of the file in hand has come.
  func located(
    _ record: Record, of subject: any Subject, only field: String? = nil, downloads: Bool = true,
    progress: (Int, Int) -> Void = { _, _ in }, bytes: @escaping (Int) -> Void = { _ in }
  ) async -> Located {
    var renewal: RecordAnswer?
    var firstPassingFault: (any Error)?
    let download: RecordCache.Download = { asset, path in
      do {
        let feed = try feeds.feed(for: subject)
        do {
          try await feed.download(asset, to: path, progress: bytes)
        } catch let refusal as DownloadRefused
          where refusal.mayHaveExpired && canRenewFiles(of: record, for: subject)
        {
          let answer = if let renewal { renewal } else { await lookups.answer(about: subject) }
          renewal = answer
          try await feed.download(Self.renewed(asset, by: answer), to: path, progress: bytes)
        }
      } catch {
        if !Self.isFinal(error) { firstPassingFault = firstPassingFault ?? error }
        throw error
      }
    }
    let (result, fault) = await cache.withAssets(
      record, of: subject, only: field, download: downloads ? download : nil, progress: progress)
    // One file that is gone must not hide that another is only unknown.
    return Located(record: result, fault: firstPassingFault ?? fault)
  }

  /// The record with the text of these fields, also where Core Data has moved that into a file.
  func completing(_ fields: [String], of record: Record, for subject: any Subject) async throws
    -> Record
  {
    var result = record
    for name in fields.compactMap(record.overflowField(of:)).distinct {
      let located = await located(record, of: subject, only: name)
      if let fault = located.fault { throw fault }
      result.fields[name] = located.record.fields[name]
    }
    return result.withOverflowResolved
  }

  /// The path of one file of a field.
  func path(
    ofFile index: Int, in field: String, of record: Record, for subject: any Subject,
    bytes: @escaping (Int) -> Void
  ) async throws -> String {
    let assets = record.displayFields.first { $0.name == field }?.value.assets ?? []
    guard assets.indices.contains(index) else { throw AgentFault.noSuchFile(field: field) }
    var alone = record
    alone.fields = [field: .asset(assets[index])]
    let located = await located(alone, of: subject, bytes: bytes)
    guard let path = located.record.fields[field]?.assets.first?.downloadPath else {
      throw located.fault ?? FeedFault.noAttachmentAddress
    }
    return path
  }

  /// The path of a picture that can stand for the subject in a list.
  func thumbnail(of subject: any Subject, preferring field: String?) async throws -> String? {
    guard let record = try history.copy(of: subject) else { return nil }
    let small = record.displayFields.filter { _, value in
      (1...4).contains(value.assets.count)
        && value.assets.allSatisfy { $0.size ?? .max <= Self.thumbnailLimit }
    }
    // A log file may come before the screenshot.
    for field in field.map({ [$0] }) ?? small.prefix(3).map(\.name) {
      let located = await located(
        record, of: subject, only: field, downloads: !Connectivity.isMetered)
      cache.release(located.record)
      let value = located.record[field]
      if let path = RecordCache.picture(in: value) ?? RecordCache.heicPicture(in: value) {
        return path
      }
      // A client would take "no picture" for good.
      _ = try located.withEveryFileThatExists()
    }
    return nil
  }

  /// The path of the first picture in `field`, as the item's change left it. A banner does without.
  func picture(in field: String, of item: Item) async -> String? {
    do {
      guard let record = try history.copy(of: item) else { return nil }
      let located = await located(record, of: item, only: field)
      if let path = RecordCache.picture(in: located.record[field]) { return path }
      if let fault = located.fault { throw fault }
    } catch {
      failures.report(error, while: "\(item.subscription): the banner has no picture")
    }
    return nil
  }

  /// An ntfy server soon drops an attachment, so one that is not too large is fetched on arrival.
  func secureAttachment(of item: Item) async {
    do {
      guard let record = try history.copy(of: item), let asset = record["attachment"]?.assets.first,
        asset.size ?? .max <= Self.attachmentLimit, !asset.hasExpired(at: clock.now),
        !record.hasTextOfItsFile, !Connectivity.isMetered
      else { return }
      let located = await located(record, of: item)
      cache.release(located.record)
      if let fault = located.fault { throw fault }
    } catch {
      failures.report(error, while: "\(item.subscription): an attachment was not fetched")
    }
  }

  /// A message has no newer address for its file, and any other record than the subject's own is fresh.
  private func canRenewFiles(of record: Record, for subject: any Subject) -> Bool {
    !subject.isMessage && record.name == subject.address?.name
  }

  private static func renewed(_ asset: Asset, by answer: RecordAnswer) throws -> Asset {
    guard let record = try answer.get() else { throw AgentFault.recordGone }
    let same = record.fields.values.flatMap(\.assets).first { $0.checksum == asset.checksum }
    guard let same else { throw AgentFault.fileReplaced(in: record) }
    return same
  }

  /// Whether the file is known not to be had, as opposed to not being had just now.
  private nonisolated static func isFinal(_ fault: any Error) -> Bool {
    switch fault {
    case let refusal as DownloadRefused: refusal.isGone
    case is SizeLimitError, FeedFault.expiredAttachment, FeedFault.noAttachmentAddress,
      AgentFault.recordGone, AgentFault.fileReplaced:
      true
    default: false
    }
  }
}
