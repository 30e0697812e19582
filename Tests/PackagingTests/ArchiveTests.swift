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

  @Test func itPlaysTheDemoWithItsWindow() async throws {
    try await Sandbox.run { s in try await PackagingTests.checkWindow(of: s.unpackArchive(), in: s)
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
