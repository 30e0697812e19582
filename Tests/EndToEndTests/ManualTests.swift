import CloudKitModel
import Harness
import Platform
import Testing

struct ManualTests {
  @Test func everyCommandOptionAndFaultIsDescribed() async throws {
    try await Sandbox.run { s in
      @MainLoop func offers(_ words: String...) async throws -> [String] {
        try await s.execute([s.binary, "complete"] + words).output.split(separator: "\n").map(
          String.init)
      }
      func page(_ name: String) throws -> Set<Substring> {
        try Set(
          text(at: "\(repository)/docs/\(name).md").split {
            !$0.isLetter && !$0.isNumber && $0 != "-"
          })
      }
      let (commands, keys, server) = try (
        page("commands"), page("configuration"), page("local-server")
      )
      for command in try await offers() where !command.hasPrefix("-") {
        let missing = try await ([command] + offers(command)).filter {
          !commands.contains($0[...]) && !(command == "subscribe" && keys.contains($0.dropFirst(2)))
        }
        #expect(missing.isEmpty, "\(command)")
      }
      #expect(
        try await offers("serve", "--fault").filter { !server.contains($0[...]) }
          == [])
    }
  }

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
