import CloudKitModel
import Harness
import Platform
import Testing

struct DraftUpgradeTests {
  @Test func theDraftsBesideAStoreOfFormatThreeAreInTheirBoxes() async throws {
    try await onDesktop { s in
      try await s.restoreFormatThree()
      try await s.startAgent()
      let id = try await s.history()[each: "id"][1]
      try s.start([s.windowBinary, "--item=" + id])
      try await s.see("Half a reply, für später", "unread (edited)")
    }
  }
}
