import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

/// The package that `make deb` built, and an installation from a fresh clone.
struct PackagingTests {
  @MainLoop
  static func package(_ program: String = "ckbell") throws -> String {
    let name = Files.names(in: repository + "/.build").last {
      $0.hasPrefix(program + "_") && $0.hasSuffix(".deb")
    }
    return repository + "/.build/" + (try #require(name, "run this through make test-packaging"))
  }

  /// Runs the demo, which is the main job, as a user who has neither the checkout nor a toolchain.
  /// Returns what its clicks opened.
  @MainLoop
  static func playDemo(from folder: String, viewer: String, in s: Sandbox) async throws -> [String]
  {
    for program in Files.names(in: folder) {
      let libraries = try await s.execute(["ldd", "\(folder)/\(program)"]).output
      #expect(!libraries.contains("swift") && !libraries.contains("not found"))
    }
    try await s.execute(["cp", "-r", repository + "/scripts", s.root])
    try await s.execute(["install", "-dm777", s.root + "/visitor"])
    try await s.execute(["chmod", "-R", "a+rX", s.root])
    let user =
      getuid() == 0 ? ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] : []
    let desktop = [
      "env", "-C", "/", "TMPDIR=\(s.root)/visitor", s.root + "/scripts/with-desktop", "dunst", "--",
    ]
    let clicks = [
      "env", "CKBELL_VIEWER=" + viewer, s.root + "/scripts/click-through-demo", folder + "/ckbell",
      s.root + "/visitor/demo",
    ]
    let demo = try await s.execute(user + desktop + clicks)
    return demo.output.split(separator: "\n").compactMap { $0.trimmed.after(prefix: "Opened ") }
  }

  @MainLoop
  static func checkPages(of folder: String, in s: Sandbox) async throws {
    let opened = try await playDemo(from: folder, viewer: "browser", in: s)
    let pages = try opened.compactMap { $0.after(prefix: "file://") }.map(text(at:))
    try #require(pages.count == 2)
    #expect(pages[0].contains("12 Orchard Lane"))
    #expect(pages[0].contains("data:image/png"))
  }

  @MainLoop
  static func checkWindow(of folder: String, in s: Sandbox) async throws {
    #expect(
      try await playDemo(from: folder, viewer: "auto", in: s) == ["ckbell-inbox", "ckbell-inbox"])
    #expect(
      Files.exists(s.root + "/visitor/demo/window.png"), "the window was still there at the end")
  }

  @Test func theValidatorsFindNoError() async throws {
    try await Sandbox.run { s in
      try await s.execute(["dpkg-deb", "-x", Self.package(), s.root])
      let entries = ["/usr/share/applications/", "/etc/xdg/autostart/"].map {
        s.root + $0 + "org.ckbell.Agent.desktop"
      }
      #expect(try await s.execute(["desktop-file-validate"] + entries).output.isEmpty)
      try await s.execute([
        "appstreamcli", "validate", "--no-net",
        s.root + "/usr/share/metainfo/org.ckbell.Agent.metainfo.xml",
      ])
      let unit = try text(at: s.root + "/usr/lib/systemd/user/ckbell.service").replacing(
        "=/usr/bin", with: "=\(s.root)/usr/bin")
      let verify = [
        "env", "XDG_RUNTIME_DIR=\(s.root)", "MANPATH=\(s.root)/usr/share/man", "systemd-analyze",
        "--user", "verify",
      ]
      #expect(
        try await !s.execute(verify + [s.write(unit, to: "ckbell.service", permissions: 0o644)])
          .errors.contains("ckbell.service"))
      try await s.execute(["lintian", "--fail-on", "error", Self.package()], within: .seconds(300))
      let depends = try await s.execute(["dpkg-deb", "-f", Self.package(), "Depends"]).output
      #expect(
        ["libnotify4", "libsoup-3.0-0", "libsecret-1-0", "glib-networking"].allSatisfy {
          depends.contains($0)
        })
    }
  }

  @Test func thePackageHasTheBinarysVersion() async throws {
    try await Sandbox.run { s in
      try await s.execute(["dpkg-deb", "-x", Self.package(), s.root])
      let version = try await s.execute(["dpkg-deb", "-f", Self.package(), "Version"]).output
      #expect(
        try await s.execute([s.root + "/usr/bin/ckbell", "--version"]).output.hasSuffix(version))
    }
  }

  /// The autostart entry is the one file that dpkg would keep, or ask about, in an upgrade.
  @Test func anUpgradeReplacesTheFirstReleasesAutostartEntry() async throws {
    try await Sandbox.run { s in
      let entry = "/etc/xdg/autostart/org.ckbell.Agent.desktop"
      try s.write("[Desktop Entry]\nExec=/usr/bin/ckbell run --autostart\n", to: "old" + entry)
      try s.write(entry + "\n", to: "old/DEBIAN/conffiles")
      try s.write(
        "Package: ckbell\nVersion: 0.1.0\nArchitecture: all\nMaintainer: ckbell\nDescription: old\n",
        to: "old/DEBIAN/control")
      try await s.execute(["chmod", "-R", "a+rX", s.root + "/old"])
      try await s.execute(["dpkg-deb", "--build", s.root + "/old", s.root + "/old.deb"])
      try Files.makeDirectory(s.root + "/system/var/lib/dpkg")
      for package in [s.root + "/old.deb", try Self.package()] {
        try await s.execute([
          "dpkg", "--root", s.root + "/system", "--log", s.root + "/dpkg.log",
          "--force-depends,not-root,bad-path", "--refuse-downgrade", "--install", package,
        ])
      }
      #expect(try text(at: s.root + "/system" + entry).contains("Exec=/usr/bin/ckbell start\n"))
    }
  }

  @Test func theManualPagesHaveTheirSectionsAndNoWarning() async throws {
    try await Sandbox.run { s in
      try await s.execute(["dpkg-deb", "-x", Self.package(), s.root])
      for (section, heading) in [(1, "SYNOPSIS"), (1, "EXAMPLES"), (5, "APP STATES")] {
        let page = try await s.execute([
          "man", "--warnings", "-l", "\(s.root)/usr/share/man/man\(section)/ckbell.\(section).gz",
        ])
        #expect(page.output.split(separator: "\n").contains(heading[...]))
        #expect(!page.output.contains("|---"))
        #expect(page.errors.isEmpty)
      }
    }
  }

  @Test func thePackagesRunTheMainJobAndTheWindow() async throws {
    try await Sandbox.run { s in
      try await s.execute(["dpkg-deb", "-x", Self.package(), s.root])
      try await Self.checkPages(of: s.root + "/usr/bin", in: s)
      try await s.execute(["dpkg-deb", "-x", Self.package("ckbell-inbox"), s.root])
      try await Self.checkWindow(of: s.root + "/usr/bin", in: s)
    }
  }

  @Test func thePackagesRunTheDemoInGerman() async throws {
    try await Sandbox.run { s in
      for program in ["ckbell", "ckbell-inbox"] {
        try await s.execute(["dpkg-deb", "-x", Self.package(program), s.root])
      }
      try await s.use(locale: "de_DE")
      let opened = try await Self.playDemo(from: s.root + "/usr/bin", viewer: "browser", in: s)
      let page = try text(at: #require(opened.first?.after(prefix: "file://")))
      #expect(page.contains(#"<html lang="de">"#))
      #expect(page.contains("Erstellt: "))
      try await Self.checkWindow(of: s.root + "/usr/bin", in: s)
      try Files.makeDirectory(repository + "/.build/screenshots")
      try await s.execute([
        "cp", s.root + "/visitor/demo/window.png",
        repository + "/.build/screenshots/demo-german.png",
      ])
      for file in [
        "applications/org.ckbell.Agent.desktop", "metainfo/org.ckbell.Agent.metainfo.xml",
      ] {
        #expect(try text(at: s.root + "/usr/share/" + file).contains("CloudKit-Benachrichtigungen"))
      }
    }
  }

  @Test func aWrongPlaceholderOrAStaleTemplateFailsTheCheck() async throws {
    for (file, old, new) in [
      ("po/de.po", "Neu: {type}", "Neu: {typ}"),
      ("Sources/Rendering/DefaultTitle.swift", "New record", "Fresh record"),
    ] {
      try await Sandbox.run { s in
        try await s.execute(
          ["cp", "-R"] + ["po", "packaging", "scripts", "Sources"].map { "\(repository)/\($0)" } + [
            s.root
          ])
        let check = [s.root + "/scripts/update-translations", "--check"]
        try await s.execute(check)
        try s.write(text(at: "\(s.root)/\(file)").replacing(old, with: new), to: file)
        #expect(try await s.attempt(check).status == 1)
      }
    }
  }

  @Test func aFreshCloneInstallsRunsTheMainJobAndTheWindowAndUninstalls() async throws {
    try await Sandbox.run { s in
      let clone = s.root + "/clone"
      let prefix = s.root + "/my prefix"
      let make = [
        "env", "PATH=\(Host.variable("PATH") ?? "")", "make", "-C", clone, "PREFIX=" + prefix,
      ]
      try await s.execute(["git", "clone", "--quiet", repository, clone])
      // The checkout's release build is of the same sources, so it is not made a second time.
      try Files.makeDirectory(clone + "/.build/release")
      for program in ["ckbell", "ckbell-inbox"] {
        try await s.execute([
          "cp", "\(repository)/.build/release/\(program)", clone + "/.build/release",
        ])
      }
      try await s.execute(make + ["install"])
      try Files.remove(clone + "/.build")
      try await Self.checkPages(of: prefix + "/bin", in: s)
      try await Self.checkWindow(of: prefix + "/bin", in: s)
      #expect(
        try text(at: prefix + "/share/applications/org.ckbell.Agent.desktop").contains(
          "Exec=\"\(prefix)/bin/ckbell\" open"))
      try await s.execute(make + ["uninstall"])
      #expect(
        try await s.execute(["find", prefix, "-type", "f", "!", "-name", "mimeinfo.cache"]).output
          .isEmpty)
    }
  }
}
