import CloudKitModel
import Harness
import Platform
import Testing

struct ManualExampleTests {
  @Test func theExampleConfigurationIsValid() async throws {
    try await Sandbox.run { s in
      let example = try text(at: repository + "/docs/configuration.md").split(separator: "```")[1]
      let local = example.dropFirst("ini".count).replacing(
        "container =", with: "server = http://127.0.0.1:1\ncontainer =")
      try s.write(String(local), to: s.configurationPath)
      #expect(try await s.ckbell("subscribe", "new-houses", "--silent").output.hasPrefix("Changed"))
    }
  }

  /// The sign-in in the browser and the installation are what the guide's questions would do.
  @Test func theGuidesCommandsLeadToABannerAndClearUp() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve()
      try s.script("ckbell", #"exec "\#(s.binary)" "$@""#)
      let page = try text(at: repository + "/docs/guide.md").split(separator: "## Use your own")[0]
      let blocks = page.matches(of: /```sh\n([^`]*)```/).map { String($0.1) }
      try #require(blocks.count == 7 && blocks[0] == "ckbell serve\n")
      var outputs: [String] = []
      for block in blocks.dropFirst() {
        let local = block.replacing("http://127.0.0.1:8470", with: try s.address().origin)
        outputs.append(try await s.execute(["bash", "-e", "-c", local]).output)
        if block.contains("ckbell init") {
          try await s.ckbell("login", "--token-stdin", input: "me")
          try await s.ckbell("install", "--now")
          try await s.waitForState("connected")
        }
        if block.contains("record save") { try await s.banner("Rated 1 of 5") }
      }
      #expect(outputs[1].contains("connected"))
      #expect(outputs[4].contains("1 stars: It crashes on launch"))
      #expect(try !text(at: s.configurationPath).contains("practice"))
    }
  }
}
