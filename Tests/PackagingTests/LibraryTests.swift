import CloudKitModel
import Harness
import Platform
import Testing

struct LibraryTests {
  @Test func theManualsExampleBuildsAsAnOutsidePackageAndRuns() async throws {
    try await Sandbox.run { s in
      let blocks = try text(at: repository + "/docs/library.md").split(separator: "```").compactMap
      {
        $0.after(prefix: "swift\n")
      }
      try #require(blocks.count == 2)
      let origin = s.root + "/ckbell"
      try await s.execute(["git", "clone", "--quiet", repository, origin])
      try await s.execute(["git", "-C", origin, "checkout", "--quiet", "-B", "main"])
      try s.write(
        blocks[0].replacing("URL-OF-THIS-REPOSITORY", with: "file://" + origin),
        to: "example/Package.swift")
      try s.write(String(blocks[1]), to: "example/Sources/example/main.swift")
      try await s.execute(
        [
          "env", "PATH=\(Host.variable("PATH") ?? "")", "swift", "build", "--package-path",
          s.root + "/example",
        ], within: .seconds(900))
      try await s.serve()
      let run = try await s.execute([s.root + "/example/.build/debug/example", s.address().origin])
      #expect(run.output == "first: Hello\n")
    }
  }
}
