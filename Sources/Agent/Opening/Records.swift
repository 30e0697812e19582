import CloudKitModel
import Configuration
import Desktop
import Diagnostics
import Feeds
import Inbox
import Platform

/// Where `on-change` gets its records.
@MainLoop
protocol RecordSource {
  /// The record as the item's change left it, with its assets.
  func recordAsChanged(of item: Item) async throws -> Record

  /// By field: the records that `templates` refer to from `record`, as far as they can be had soon.
  func references(_ templates: [Template], of record: Record, for item: Item) async -> [String:
    Record]

  func canReachServer(of item: Item) -> Bool
}

/// Gets an item's record and its files, from the server or from what is held.
@MainLoop
struct Records: RecordSource {
  /// A record, as far as it could be had.
  struct Current {
    /// `nil` for an alert that names none.
    var record: Record?
    var isStale = false
    var assetFailure: (any Error)?
  }

  struct Gone: Error, CustomStringConvertible {
    var description: String { "The record is gone: it has been deleted." }
  }

  private static let fetchPatience = Duration.seconds(5)
  private static let referenceLimit = 50
  /// A larger attachment is not fetched before it is wanted.
  private static let attachmentLimit: Int64 = 15 << 20

  let history: History
  let accounts: Accounts
  let cache: RecordCache
  let failures: FailureLog
  let clock: any Timekeeper

  /// The record as it is now, or else the last copy.
  func current(of item: Item, progress: (Int, Int) -> Void = { _, _ in }) async throws -> Current {
    guard let address = item.address else { return Current() }
    let lastCopy = try history.lastCopy(of: item)
    var fresh: Record?
    do {
      fresh = try await clock.withDeadline(Self.fetchPatience) {
        try await accounts.feed(for: item).fetch(address, lastCopy: lastCopy)
      }
      guard fresh != nil || item.reason == .deleted else { throw Gone() }
    } catch  where !(error is Gone) {
      Log.warning("\(item.subscription): using the last copy: \(error)", account: item.account)
    }
    if let fresh, fresh.version != (try history.shownCopy(of: item))?.version {
      failures.attempt("keeping a copy") { try history.keep(fresh, for: item) }
    }
    let record = fresh ?? lastCopy ?? Record(name: address.name, type: item.recordType)
    let (located, failure) = await cache.withAssets(
      record, of: item, download: fresh == nil ? nil : accounts.download(for: item),
      progress: progress)
    return Current(record: located, isStale: fresh == nil, assetFailure: failure)
  }

  func references(_ templates: [Template], of record: Record, for item: Item) async -> [String:
    Record]
  {
    await references(through: templates.flatMap(\.references).map(\.through), of: record, for: item)
  }

  /// - Parameter origin: Where `record` is, if it is not the item's own.
  func references(
    through fields: [String], of record: Record, at origin: RecordAddress? = nil, for item: Item
  ) async -> [String: Record] {
    guard let address = origin ?? item.address else { return [:] }
    let targets = fields.prefix(Self.referenceLimit).compactMap { field in
      record.target(of: field, from: address).map { (field, $0) }
    }
    guard !targets.isEmpty else { return [:] }
    do {
      let found = try await clock.withDeadline(.seconds(2)) {
        try await accounts.feed(for: item).lookUp(targets.map(\.1))
      }
      return Dictionary(targets.compactMap { field, target in found[target].map { (field, $0) } }) {
        $1
      }
    } catch {
      failures.report(error, while: "\(item.subscription): a referred record cannot be looked up")
      return [:]
    }
  }

  /// The record that is reached from the item's by following `fields` in turn, and where it is.
  func follow(_ fields: [String], from item: Item) async throws -> (
    current: Current, address: RecordAddress
  ) {
    guard var address = item.address, var record = try history.lastCopy(of: item) else {
      throw Gone()
    }
    for field in fields {
      guard let target = record.target(of: field, from: address) else {
        throw ValueError("The field \(field) refers to no record.")
      }
      let found = try await clock.withDeadline(Self.fetchPatience) {
        try await accounts.feed(for: item).lookUp([target])
      }
      guard let next = found[target] else { throw Gone() }
      (record, address) = (next, target)
    }
    let (located, failure) = await cache.withAssets(
      record, of: item, download: accounts.download(for: item))
    return (Current(record: located, assetFailure: failure), address)
  }

  /// Once the URLs of its assets have expired, the record as it is now takes its place.
  func recordAsChanged(of item: Item) async throws -> Record {
    let copy =
      try history.copy(of: item) ?? Record(name: item.address?.name ?? "", type: item.recordType)
    let download = accounts.download(for: item)
    let first = await cache.withAssets(
      copy, of: item, download: item.reason == .deleted ? nil : download)
    guard let failure = first.failure, !(failure is SizeLimitError), let address = item.address,
      let fresh = try await accounts.feed(for: item).fetch(address, lastCopy: copy)
    else { return first.record }
    let second = await cache.withAssets(fresh, of: item, download: download)
    if let failure = second.failure { throw failure }
    return second.record
  }

  func canReachServer(of item: Item) -> Bool {
    ![.starting, .offline, .signedOut].contains(accounts[item.account]?.status.state)
  }

  /// The path of the first picture in `field`, as the item's change left it.
  func picture(in field: String, of item: Item) async -> String? {
    guard let record = try? history.copy(of: item) else { return nil }
    let (located, failure) = await cache.withAssets(
      record, of: item, only: field, download: accounts.download(for: item))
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
    let (located, failure) = await cache.withAssets(
      record, of: item, download: accounts.download(for: item))
    cache.release(located)
    if let failure {
      failures.report(failure, while: "\(item.subscription): an attachment was not fetched")
    }
  }
}
