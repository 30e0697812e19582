import CloudKitModel
import Configuration
import Desktop
import Diagnostics
import Feeds
import Inbox
import Platform

/// Gets an item's record, from the server or from what is held.
@MainLoop
struct Records {
  /// A record, as far as it could be had.
  struct Current {
    /// `nil` for an alert that names none.
    var record: Record?
    var isStale = false
    var assetFailure: (any Error)?
  }

  private static let fetchPatience = Duration.seconds(5)
  private static let referenceLimit = 50

  private let history: History
  private let feeds: any FeedDirectory
  private let files: RecordFiles
  private let failures: FailureLog
  private let clock: any Timekeeper
  /// By the record's key.
  private let lookups = SharedWork<String, Record?>()

  init(
    history: History, feeds: any FeedDirectory, files: RecordFiles, failures: FailureLog,
    clock: any Timekeeper
  ) {
    self.history = history
    self.feeds = feeds
    self.files = files
    self.failures = failures
    self.clock = clock
  }

  /// The record as the server has it now; `nil` when it is gone.
  func fetch(_ item: Item) async throws -> Record? {
    guard let address = item.address else { return nil }
    return try await lookups.value(for: item.key) {
      try await clock.withDeadline(Self.fetchPatience) {
        try await feeds.feed(for: item).fetch(address, lastCopy: history.lastCopy(of: item))
      }
    }
  }

  /// The record as it is now, or else the last copy.
  func current(of item: Item, downloads: Bool = true, progress: (Int, Int) -> Void = { _, _ in })
    async throws -> Current
  {
    guard let address = item.address else { return Current() }
    var fresh: Record?
    var isGone = false
    do {
      fresh = try await fetch(item)
      isGone = fresh == nil
    } catch  where !(error is CancellationError) {
      Log.warning("\(item.subscription): using the last copy: \(error)", account: item.account)
    }
    if isGone, item.reason != .deleted { throw AgentFault.recordGone }
    let record =
      try fresh ?? history.lastCopy(of: item) ?? Record(name: address.name, type: item.recordType)
    let (located, failure) = await files.located(
      record, of: item, downloads: downloads && fresh != nil, progress: progress)
    try Task.checkCancellation()
    return Current(record: located, isStale: fresh == nil, assetFailure: failure)
  }

  /// Notes that the user is shown this version, on which their next write is then based.
  func noteShowing(_ current: Current, of item: Item) {
    guard let record = current.record, record.changeTag != nil else { return }
    failures.attempt("keeping a copy") {
      if try history.shownTag(of: item) != record.version {
        try history.keep(record.withoutPaths, for: item)
      }
    }
  }

  func references(_ templates: [Template], of record: Record, for item: Item) async -> [String:
    Record]
  {
    await references(through: templates.flatMap(\.references).map(\.through), of: record, for: item)
  }

  /// By field: the records that these fields refer to, as far as they can be had soon.
  ///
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
        try await feeds.feed(for: item).lookUp(targets.map(\.1))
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
    record: Record, address: RecordAddress
  ) {
    guard var address = item.address, var record = try history.lastCopy(of: item) else {
      throw AgentFault.recordGone
    }
    for field in fields {
      guard let target = record.target(of: field, from: address) else {
        throw ValueError("The field \(field) refers to no record.")
      }
      let found = try await clock.withDeadline(Self.fetchPatience) {
        try await feeds.feed(for: item).lookUp([target])
      }
      guard let next = found[target] else { throw AgentFault.recordGone }
      record = next
      address = target
    }
    return (record, address)
  }

  /// The record as the item's change left it, with its files. Once their addresses have expired, the
  /// record as it is now takes its place. A file that the server no longer has is left out.
  func recordAsChanged(of item: Item) async throws -> Record {
    let copy =
      try history.copy(of: item) ?? Record(name: item.address?.name ?? "", type: item.recordType)
    let first = await files.located(copy, of: item, downloads: item.reason != .deleted)
    guard let failure = first.failure, !(failure is SizeLimitError), let address = item.address
    else { return first.record }
    // A message has no newer address for its file, and asking would spend the server's allowance.
    let fresh =
      item.isMessage ? nil : try await feeds.feed(for: item).fetch(address, lastCopy: copy)
    guard fresh != nil || item.isMessage else { return first.record }
    let last = if let fresh { await files.located(fresh, of: item) } else { first }
    if let failure = last.failure, (failure as? DownloadRefused)?.isFinal != true,
      !(failure is FeedFault)
    {
      throw failure
    }
    return last.record
  }

  func canReachServer(of item: Item) -> Bool { feeds.canReachServer(of: item) }
}
