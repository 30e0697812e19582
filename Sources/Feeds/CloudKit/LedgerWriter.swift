import CloudKitModel
import Inbox
import Platform
import Rendering

/// The one way from what a feed has read into the ledger.
@MainLoop
struct LedgerWriter {
  typealias Located = (address: RecordAddress, record: Record)

  /// How many sightings go into one commit, so that the agent stays responsive between two.
  static let sliceSize = 250
  /// And how many bytes of records.
  private static let sliceBytes = 512 << 10

  let ledger: Ledger
  let profile: Profile
  private let subscriptions: FollowedSubscriptions
  private let references: CaptionReferences
  private let absence: Absence
  private let silence: SilenceMeter
  private let strings: AppStrings

  init(
    ledger: Ledger, profile: Profile, subscriptions: FollowedSubscriptions,
    references: CaptionReferences, absence: Absence, silence: SilenceMeter, strings: AppStrings
  ) {
    self.ledger = ledger
    self.profile = profile
    self.subscriptions = subscriptions
    self.references = references
    self.absence = absence
    self.silence = silence
    self.strings = strings
  }

  /// What each watch knows about a record, by the watch's id.
  func entries(at address: RecordAddress) throws -> [Int64: LedgerEntry] {
    try ledger.entries(at: address, in: profile)
  }

  /// For cursors and deletions, whose items refer to no other record.
  func commit(_ body: (Recorder) throws -> Void) throws {
    try commit(with: CaptionReferences.Found(), body)
  }

  /// Looks up what the captions of `records` refer to, and then commits `body`.
  func commit(showing records: [Located], _ body: (Recorder) throws -> Void) async throws {
    try commit(with: try await references.lookUp(for: records), body)
  }

  /// The same for `elements`, in slices. `last` joins the last slice.
  ///
  /// - Parameter watches: How many see each element.
  func commit<Element>(
    _ elements: [Element], showing records: [Located], seenBy watches: Int,
    each record: (Element, Recorder) throws -> Void, last: (Recorder) throws -> Void = { _ in }
  ) async throws {
    let found = try await references.lookUp(for: records)
    let bytes = records.reduce(1) { $0 + $1.record.approximateSize }
    let length = min(Self.sliceSize / max(1, watches), elements.count * Self.sliceBytes / bytes)
    let slices = elements.batches(of: max(1, length)).nonEmpty ?? [[]]
    for (index, slice) in slices.enumerated() {
      if index > 0 || bytes > Self.sliceBytes { await MainLoop.yield() }
      try commit(with: found) { recorder in
        for element in slice { try record(element, recorder) }
        if index == slices.count - 1 { try last(recorder) }
      }
    }
  }

  private func commit(with found: CaptionReferences.Found, _ body: (Recorder) throws -> Void) throws
  {
    try ledger.commit { transaction in
      try body(
        Recorder(
          transaction: transaction, ledger: ledger, profile: profile, subscriptions: subscriptions,
          references: found, absence: absence, silence: silence, strings: strings))
    }
  }
}
