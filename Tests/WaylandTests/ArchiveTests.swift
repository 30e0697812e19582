import CloudKitModel
import Harness
import Platform
import Testing

/// The root is Debian 13, and has no Swift.
@Suite(.on(.sway))
struct UnpackedArchiveTests {
  @Test func aClickOnTheDemosBannerOpensTheWindow() async throws {
    try await Login.run { s in
      s.environment["CKBELL_VIEWER"] = "window"
      let program = try await s.unpackArchive() + "/ckbell"
      #expect(try await !s.execute(["ldd", program]).output.contains("swift"))
      var demo: Program?
      try await s.expectPopup("A new house in York") { demo = try s.start([program, "demo"]) }
      try await s.clickBanner()
      try await until("the window") { demo?.output.contains("Opened ckbell-inbox") == true }
      try await s.keepScreenshot("wayland-archive")
      try await demo?.stop()
    }
  }
}
