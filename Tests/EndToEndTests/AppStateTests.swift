import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

struct AppStateTests {
  @Test func watchMakesTheAgentForegroundUntilItDies() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes)
      let watch = try await s.startWatching()
      try await s.save(["a"])
      let item = try await eventually("the item") { try watch.objects.first }
      let keys = [
        "account", "subscription", "kind", "reason", "recordName", "recordType", "title", "body",
        "read",
      ]
      #expect(
        keys.map { item[$0].scalarText } == [
          "test", "notes", "query", "created", "a", "Note", "a", "a", "false",
        ])
      try await watch.stop(SIGKILL)
      try await until("the background") { try await s.status()["appState"].string == "background" }
      #expect(try await s.titlesUpToMarker().isEmpty)
    }
  }

  @Test func aSecondRunNamesTheFirstAndLeaves() async throws {
    try await Sandbox.run(on: "none") { s in
      let agent = try await s.setUp(notes)
      #expect(
        try await s.ckbell("run").errors.contains("process \(agent.id) holds org.ckbell.Agent"))
      try await s.ckbell("quit")
      #expect(try await agent.finish() == 0)
      #expect(try await s.tryCkbell("status").status == 1)
    }
  }

  @Test func theEndOfTheSessionStopsTheAgentCleanly() async throws {
    try await Sandbox.run(on: "none") { s in
      let bus = try await s.startBareBus()
      let agent = try await s.setUp(notes)
      try await bus.stop()
      #expect(try await agent.finish() == 0)
    }
  }

  @Test func withNoConfigurationAnAutostartLeavesQuietly() async throws {
    try await Sandbox.run(on: "none") { s in
      #expect(try await s.ckbell("run", "--autostart").errors.isEmpty)
      #expect(try await s.ckbell("start").errors.contains("ckbell init"))
      let byHand = try await s.tryCkbell("run")
      #expect(byHand.status == 2 && byHand.errors.contains("ckbell init"))
    }
  }

  @Test(arguments: [("open", true, true), ("open-and-exit", true, false), ("ignore", false, false)])
  func theLastRunsFlagAndFileGovernAColdLaunch(policy: String, opens: Bool, stays: Bool)
    async throws
  {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes + "handler = \(s.recorder())").stop()
      try Files.move(s.configurationPath, to: s.root + "/elsewhere.ini")
      let agent = try await s.startAgent(
        "--config", s.root + "/elsewhere.ini", "--on-cold-launch", policy)
      try await s.save(["a"])
      let id = try await s.history(count: 1)[each: "id"][0]
      try await agent.stop(SIGKILL)
      try await s.waitForOwner(of: "org.ckbell.Agent", toExist: false)

      s.environment["XDG_ACTIVATION_TOKEN"] = "focus"
      try await s.ckbell("open", "ckbell://item/" + id)
      if stays {
        try await s.waitForState("connected")
      } else {
        try await s.waitForOwner(of: "org.ckbell.Agent", toExist: false)
      }
      if opens { try await s.call() }
      #expect(
        try s.calls.map {
          [$0.environment["CKBELL_APP_STATE"], $0.environment["XDG_ACTIVATION_TOKEN"]]
        } == (opens ? [["cold-launch", "focus"]] : []))
    }
  }

  @Test func aLinkToNothingStartsNothing() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes).stop()
      for link in ["ckbell://item/00ff", "ckbell://item/../x", "ckbell://quit"] {
        #expect(try await s.tryCkbell("open", link).errors.contains("no such item"))
      }
      #expect(try await s.bus().owner(of: "org.ckbell.Agent") == nil)
    }
  }

  @Test func installFromAPathWithSpacesLetsTheBusStartTheAgentAndUninstallUndoesIt() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + "handler = \(s.recorder())")
      try await s.save(["a"])
      let id = try await s.history(count: 1)[each: "id"][0]
      try await s.ckbell("quit")
      let copy = s.root + "/my apps/it's here/ckbell"
      try await s.execute(["install", "-D", s.binary, copy])
      let written = try await s.execute([copy, "install"]).output.split(separator: "\n").compactMap
      { $0.after(prefix: "Wrote ") }
      #expect(try await s.bus().owner(of: "org.ckbell.Agent") == nil && written.count == 5)

      try await s.execute(["gio", "open", "ckbell://item/" + id])
      #expect(try await s.call().environment["CKBELL_APP_STATE"] == "cold-launch")
      try await s.ckbell("quit")
      try await s.execute(["gio", "launch", s.home + "/.config/autostart/org.ckbell.Agent.desktop"])
      try await s.waitForState("connected")
      try await s.execute([copy, "uninstall"])
      #expect(!written.contains(where: Files.exists) && Files.exists(s.configurationPath))
    }
  }

  @Test func theExampleScriptListsAttachesHearsAndOpens() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + "handler = \(s.recorder())")
      try await s.save(["waiting"])
      try await s.history(count: 1)
      let example = try s.start([repository + "/docs/examples/open-each.py"])
      try await until("the foreground") { try await s.status()["appState"].string == "foreground" }
      try await s.save(["new"])
      let call = try await s.call()
      #expect(
        call.field("title").string == "new" && call.environment["CKBELL_APP_STATE"] == "foreground")
      #expect(example.output == "test is connected\nUnread: waiting\nOpening: new\n")
      let introspection = try await s.execute([
        "gdbus", "introspect", "-e", "-d", "org.ckbell.Agent", "-o", "/org/ckbell/Agent",
      ]).output
      #expect(
        ["Status(", "Items(", "Open(", "Attach(", "Item("].allSatisfy { introspection.contains($0) }
      )
    }
  }
}
