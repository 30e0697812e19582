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
}
