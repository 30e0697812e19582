import Configuration
import Diagnostics
import Inbox
import Platform
import Rendering

/// What the user is told of the store and of what it could not keep.
extension Notices {
  func tell(of runs: Sections.StrandedRuns) {
    Log.warning(runs.explanation)
    tell(
      "stranded " + runs.subscription,
      localized("on-change is not run for {name}", ["name": runs.subscription]),
      localized(
        "{count} queued run has lost its command. Put that back in the configuration, and run: ckbell retry",
        plural:
          "{count} queued runs have lost their command. Put that back in the configuration, and run: ckbell retry",
        count: runs.count))
  }

  func tell(of repair: Repair.Report, in path: String) {
    guard !repair.damagedTables.isEmpty else {
      return Log.warning("an index of the store was damaged, and has been rebuilt")
    }
    Log.error(
      "the store was damaged. \(repair.savedItems) items were saved, and the old file is beside \(path)"
    )
    tell(
      "damage", localized("ckbell’s history was damaged"),
      localized(
        "{count} item could be saved. To learn more, run: ckbell doctor",
        plural: "{count} items could be saved. To learn more, run: ckbell doctor",
        count: repair.savedItems))
  }

  func tell(ofDropping count: Int) {
    tell(
      "full", localized("ckbell’s history is full"),
      localized(
        "The oldest unread item has been deleted.",
        plural: "The {count} oldest unread items have been deleted.", count: count))
  }

  func raise(storeFailure error: any Error) {
    raise(
      "store", localized("ckbell cannot store changes"),
      localized(
        "{reason}. If the disk is full, free some space. Nothing is lost: changes wait on the server.",
        ["reason": "\(error)"]))
  }
}

extension Sections.StrandedRuns {
  var explanation: String {
    "\(subscription): \(count) queued on-change runs have lost their command. Put that back, and run: ckbell retry"
  }
}
