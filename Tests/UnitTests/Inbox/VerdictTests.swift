import CloudKitModel
import Testing

@testable import Inbox

struct VerdictTests {
  /// The baseline is at 100.
  static func entry(
    _ tag: String, created: Int64, modified: Int64, _ state: LedgerEntry.State = .matched,
    zone: String = "z"
  ) -> LedgerEntry {
    LedgerEntry(
      zone: zone, type: "T", tag: tag, created: Timestamp(milliseconds: created),
      modified: Timestamp(milliseconds: modified), state: state)
  }

  static let all = Set(ChangeReason.allCases)
  static let known = entry("1", created: 110, modified: 110)
  static let edited = entry("2", created: 110, modified: 120)

  static let rows: [(String, before: LedgerEntry?, now: LedgerEntry, Set<ChangeReason>, Verdict)] =
    [
      ("new", nil, known, all, .changed(.created)),
      ("seen again", known, known, all, .seen),
      ("edited", known, edited, all, .changed(.updated)),
      ("edited, but only creations count", known, edited, [.created], .unwanted),
      ("created and edited unseen", nil, edited, all, .changed(.created)),
      ("the same, where only edits count", nil, edited, [.updated], .changed(.updated)),
      ("old and untouched", nil, entry("1", created: 50, modified: 60), all, .existing),
      ("old and edited", nil, entry("2", created: 50, modified: 120), all, .changed(.updated)),
      ("older than what is known", edited, known, all, .outdated),
      (
        "no longer matching", known, entry("2", created: 110, modified: 120, .unmatched), all, .left
      ),
      (
        "never matching", nil, entry("1", created: 110, modified: 110, .unmatched), all, .unmatched
      ),
      (
        "matching now", entry("1", created: 110, modified: 110, .unmatched), edited, all,
        .changed(.updated)
      ),
      (
        "back after a deletion", entry("1", created: 110, modified: 110, .reportedGone),
        entry("3", created: 130, modified: 130), all, .changed(.created)
      ),
      ("made anew unseen", known, entry("3", created: 130, modified: 130), all, .changed(.created)),
      (
        "moved to a share", known, entry("3", created: 130, modified: 130, zone: "share"), all,
        .changed(.updated)
      ),
    ]

  @Test(arguments: rows.indices)
  func eachSightingHasItsVerdict(row: Int) {
    let (name, before, now, firesOn, expected) = Self.rows[row]
    var context = SightingContext()
    context.mayPredateBaseline = true
    context.mayLag = true
    #expect(
      Verdict(
        seeing: now, after: before, baseline: Timestamp(milliseconds: 100), firesOn: firesOn,
        context) == expected, "\(name)")
  }
}
