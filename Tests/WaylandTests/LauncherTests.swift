import CloudKitModel
import Harness
import Platform
import Testing

struct LauncherTests {
  /// Starts ckbell from GNOME's search, as a user does.
  @MainLoop
  private func launch(in s: Sandbox) async throws {
    try await s.emptyBannerArea()
    let field = "500,40,280,50"
    let closed = try await s.picture(of: field)
    try await s.execute(["xdotool", "key", "Super_L"])
    try await until("the search field") { try await s.picture(of: field) != closed }
    try await s.execute(["xdotool", "sleep", "0.5", "type", "--delay", "100", "ckbell"])
    try await s.steadyPicture(of: "440,100,400,150", for: .seconds(2))
    try await s.execute(["xdotool", "key", "Return"])
    try await s.steadyPicture(of: field, for: .seconds(1))
  }

  @Test(.on(.gnome)) func withNoConfigurationTheLauncherShowsHowToSetUpAndPassesItsToken()
    async throws
  {
    try await Login.run { s in
      let viewer = try s.script(
        "viewer",
        #"echo "$XDG_ACTIVATION_TOKEN" >"\#(s.root)/token"; echo "$1" >>"\#(s.root)/viewed""#)
      try s.makeDefaultBrowser("Exec=\(viewer) %u")
      try Files.remove(s.configurationPath)
      // GNOME ignores a launcher while it takes the application to be starting. That lasts 15 s
      // after a click that opened no window, such as an earlier test's.
      try await until("the launcher to work") {
        if s.viewed.isEmpty { try await launch(in: s) }
        return !s.viewed.isEmpty
      }
      #expect(try await s.viewedPage().contains("ckbell init"))
      #expect(try !text(at: s.root + "/token").trimmed.isEmpty)
    }
  }
}
