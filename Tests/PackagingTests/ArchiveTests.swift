import CloudKitModel
import Harness
import Platform
import Testing

/// What `make dist` built.
struct ArchiveTests {
  @Test func itNeedsOnlyTheLibrariesThatTheReadmeNames() async throws {
    try await Sandbox.run { s in
      let folder = try await s.unpackArchive()
      let readme = try text(at: repository + "/README.md")
      let base = ["ld-linux", "libc.", "libm.", "libgcc_s.", "libstdc++."]
      let carried = Files.names(in: folder + "/../lib/ckbell")
      for program in Files.names(in: folder) {
        let needed = try await s.execute(["patchelf", "--print-needed", "\(folder)/\(program)"])
          .output.split(separator: "\n").map(String.init)
        let unnamed = needed.filter { name in
          !base.contains(where: name.hasPrefix) && !carried.contains(name)
            && !readme.contains("`\(name)`")
        }
        #expect(!needed.isEmpty && unnamed == [])
        #expect(
          try await s.execute(["ldd", "\(folder)/\(program)"]).output.contains(
            "lib/ckbell/libmd4c.so.0"))
      }
    }
  }

  @Test func theLinksOfItsReadmeLeadToItsFiles() async throws {
    try await Sandbox.run { s in
      let folder = Files.parent(of: try await s.unpackArchive())
      let links = try text(at: folder + "/README.md").matches(of: /\]\(([^)#]+)/).map {
        String($0.1)
      }
      #expect(links.contains("docs/guide.md"))
      #expect(links.filter { !Files.exists(folder + "/" + $0) } == [])
    }
  }

  @Test func itPlaysTheDemoWithItsWindow() async throws {
    try await Sandbox.run { s in try await PackagingTests.checkWindow(of: s.unpackArchive(), in: s)
    }
  }

  @Test func unpackedOverARunningAgentItLosesNothing() async throws {
    try await Sandbox.run(on: "dunst") { s in
      s.binary = try await s.unpackArchive() + "/ckbell"
      let agent = try await s.setUp(notes)
      try await s.ckbell("install")
      try await s.save(["before"])
      try await s.history(count: 1)
      _ = try await s.unpackArchive()
      try await s.save(["meanwhile"])
      try await s.banner("meanwhile")
      try await s.ckbell("quit")
      #expect(try await agent.finish() == 0)
      try await s.save(["between"])
      try await s.ckbell("start")
      #expect(try await s.history(count: 3)[each: "title"] == ["before", "meanwhile", "between"])
      try await s.ckbell("quit")
    }
  }

  @Test func itInstallsItselfAndTheDoctorNoticesAMove() async throws {
    try await Sandbox.run(on: "none") { s in
      s.binary = try await s.unpackArchive() + "/ckbell"
      try await s.serve()
      try s.configure()
      try await s.signIn()
      try await s.ckbell("install", "--now")
      try await s.waitForState("connected")
      try await s.ckbell("quit")
      try Files.move(s.root + "/my programs", to: s.root + "/moved")
      s.binary = s.root + "/moved/bin/ckbell"
      let finding = try #require(await s.findings("autostart").first)
      #expect(
        finding["result"].string == "failed"
          && finding["remedy"].string?.contains("install") == true)
      try await s.ckbell("install")
      #expect(try await s.findings("autostart")[each: "result"] == ["ok"])
    }
  }
}
