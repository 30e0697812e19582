import CloudKitModel
import Configuration
import Inbox
import Platform

/// Whether the store has room and is sound, and what its last repair saved.
@MainLoop
struct StoreExamination {
  /// How long a repair is still worth a word.
  private static let memory = Duration.seconds(30 * 86_400)

  let locations: Locations

  func finding() -> Finding {
    let remedy =
      "Free some space. The agent then goes on by itself, and changes wait on the server."
    guard !Files.isFull(locations.state) else {
      return .failed(.store, "the disk of \(locations.state) is full", remedy: remedy)
    }
    do {
      guard Files.exists(locations.store), try !Inbox.isOutdated(at: locations.store) else {
        return .ok(.store, "the agent makes or upgrades it at its next start")
      }
      let clock = SystemClock()
      let inbox = try Inbox(path: locations.store, clock: clock)
      try inbox.check()
      return try inbox.lastRepair.flatMap {
        clock.now - $0.time < Self.memory ? finding(about: $0) : nil
      } ?? .ok(.store, "sound")
    } catch let error as DatabaseError where error.isDamage {
      return .failed(.store, "\(error)", remedy: "Run: ckbell doctor --repair")
    } catch let error as DatabaseError where error.isLackOfRoom {
      return .failed(.store, "\(error)", remedy: remedy)
    } catch {
      return .failed(
        .store, "\(error)", remedy: "Check who owns \(locations.state), and which ckbell wrote it.")
    }
  }

  private func finding(about repair: Repair.Report) -> Finding {
    let time = repair.time.local("%F %H:%M")
    guard !repair.damagedTables.isEmpty else {
      return .ok(
        .store,
        "it was rebuilt at \(time), and nothing was lost")
    }
    return .warning(
      .store,
      "at \(time) these parts were damaged: \(repair.damagedTables.joined(separator: ", ")). \(repair.savedItems) items were saved",
      remedy:
        "The old file is \(locations.store).damaged-TIME, until keep, forget or remove deletes it.")
  }
}
