import CloudKitClient
import CloudKitModel
import Configuration
import Glibc
import Harness
import Platform
import Testing

struct AccountLifeTests {
  @MainLoop
  static func spare(in s: Sandbox) throws -> String {
    "[account spare]\nserver = \(try s.address().origin)\ncontainer = spare\nenvironment = development\napi-token = t\n"
      + "[subscription spare]\naccount = spare\ndatabase = public\nrecord-type = Note\n"
  }

  @Test func anAccountThatLeavesTheFileIsHiddenUntilItIsBack() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve()
      try await s.setUp(notes + "account = test\n" + Self.spare(in: s))
      let whole = try text(at: s.configurationPath)
      try await s.save(["a"])
      let banner = try await s.banner("a")
      try s.write("[agent]\nsecrets = file\n" + Self.spare(in: s), to: s.configurationPath)
      try await until("its banner and its count to go") {
        s.spy?.closed.first == banner.number && s.spy?.badge == 0
      }
      try await until("its subscription to go") {
        try await s.app().database(.private).subscriptions().isEmpty
      }
      #expect(try await s.history().isEmpty)
      try await s.save(["b"])
      try s.write(whole, to: s.configurationPath)
      #expect(try await s.history(count: 2)[each: "title"] == ["a", "b"])
    }
  }

  @Test func aRenamedAccountKeepsItsSignInItsPlaceAndItsHistory() async throws {
    try await Sandbox.run(on: "none") { s in
      let agent = try await s.setUp(notes + "on-change = \(s.recorder())")
      try await s.save(["a"])
      try await s.call()
      try await agent.stop()
      try s.write(
        text(at: s.configurationPath).replacing("[account test]", with: "[account work]"),
        to: s.configurationPath)
      try await s.save(["b"])
      try await s.startAgent()
      try await s.call(2)
      #expect(
        try await s.history().map { "\($0["account"].string ?? "") \($0["title"].string ?? "")" }
          == ["work a", "work b"])
      #expect(try s.calls.count == 2)
    }
  }

  @Test func aRefreshOutlastsTheRestartThatAReplacedFileBrings() async throws {
    try await Sandbox.run(on: "none") { s in
      var isHolding = false
      var held = 0
      try s.serveHere { request, _ in
        guard isHolding, request.url.path.contains("/changes/") else { return nil }
        isHolding = false
        held += 1
        await Wakeup().wait()
        return nil
      }
      try await s.setUp(account: "header-file = \(s.write("X-Key: a\n", to: "headers"))", notes)
      try await s.ckbell("refresh")
      isHolding = true
      let refresh = try s.start([s.binary, "refresh"])
      try await until("its request") { held == 1 }
      try s.write("X-Key: b\n", to: "headers")
      try await until("its end") { !refresh.isRunning }
      #expect(refresh.errors == "")
    }
  }

  @Test func aNewRecordsDraftFollowsItsAccountAndNotTheName() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + "account = test\n").stop()
      let account = try Settings(contentsOf: s.configurationPath).account(named: "test")
      let draft = "/0" + DraftFiles.newRecordSuffix(for: account)
      try s.write("{}", to: s.state + "/drafts/" + fingerprint("test") + draft)
      let renamed = try text(at: s.configurationPath)
        .replacing("[account test]", with: "[account work]")
        .replacing("account = test", with: "account = work")
      let other = try Self.spare(in: s).replacing("account spare", with: "account test")
        .replacing("account = spare", with: "account = test")
      try s.write(renamed + "\n" + other, to: s.configurationPath)
      try await s.startAgent()
      try await until("the move") {
        Files.exists(s.state + "/drafts/" + fingerprint("work") + draft)
      }
    }
  }

  @Test(arguments: [true, false])
  func removeLeavesNoTextSecretOrSubscription(isLastAccount: Bool) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve()
      try await s.setUp(notes + "account = test\n" + (isLastAccount ? "" : Self.spare(in: s)))
      try await s.ckbell(
        "record", "save", "Note", "--account", "test", "--zone", "Zone", "title=Confidential",
        "f:asset=" + s.write("Confidential", to: "file"))
      try await s.openItem()
      try await s.ckbell("history", "--search", "confidential")
      @MainLoop func traces() async throws -> String {
        try await s.attempt([
          "grep", "-rilE", "confidential|__a.b/cQ|\(Sandbox.apiToken)", s.state, s.home + "/.cache",
          s.home + "/.config",
        ]).output
      }
      #expect(try await traces().split(separator: "\n").count >= 4)
      #expect(try await s.tryCkbell("remove", "test").status == 2)
      try await s.ckbell("remove", "test", "--yes")
      #expect(try await traces() == "")
      #expect(try await s.app().database(.private).subscriptions().isEmpty)
      #expect(try text(at: s.configurationPath).contains("spare") != isLastAccount)
    }
  }

  @Test func aLargeStoreIsOverwrittenAtOnceAndRewrittenAtTheNextStart() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serve()
      let agent = try await s.setUp(notes + "account = test\n" + Self.spare(in: s))
      let store = try Database(path: s.state + "/inbox.sqlite")
      try store.run("INSERT INTO settings VALUES ('ballast', hex(randomblob(3000000)))")
      // The search index holds runs of three letters, which no id or ballast has.
      try await s.save(.note("a", title: "Confidential жщюя"))
      try await s.history(count: 1)
      #expect(try await s.ckbell("history", "--search", "жщю", "--json").objects.count == 1)
      try await s.ckbell("remove", "test", "--yes")
      #expect(try await s.attempt(["grep", "-rlE", "onfidential|жщю|щюя", s.state]).output == "")
      @MainLoop func isRewriteDue() throws -> Bool {
        try store.first("SELECT 1 FROM settings WHERE name = 'rewrite is due'") { $0.bool() } != nil
      }
      #expect(try isRewriteDue())
      try await agent.stop()
      try await s.startAgent(until: nil)
      try await until("the rewrite") { try !isRewriteDue() }
    }
  }

  @Test func withTheServerOutOfReachRemoveSaysWhatIsLeftAndWaitsToBeTold() async throws {
    try await Sandbox.run(on: "none") { s in
      let server = try await s.serve()
      try await s.setUp(notes).stop()
      try await server.stop()
      let before = try text(at: s.configurationPath)
      let refusal = try await s.tryCkbell("remove", "test")
      #expect(
        try refusal.status == 1 && refusal.errors.contains("ckbell.notes")
          && text(at: s.configurationPath) == before)
      #expect(try await s.ckbell("remove", "test", "--yes").errors.contains("ckbell.notes"))
      #expect(try !text(at: s.configurationPath).contains("[account"))
    }
  }

  @Test func aLogoutRaisesNoNoticeAndAFailedOwnDeletionHidesNobodyElses() async throws {
    try await Sandbox.run(on: "dunst") { s in
      var hasRefused = false
      try s.serveHere { request, _ in
        guard !hasRefused, request.url.path.hasSuffix("records/modify"),
          String(decoding: request.body, as: UTF8.self).contains(#""delete""#)
        else { return nil }
        hasRefused = true
        return HTTPResponse(status: 403, json: CloudKitError(.accessDenied, "no"))
      }
      try await s.setUp(notes)
      try await s.ckbell("logout")
      try await s.waitForState("signed-out")
      try await s.signIn()
      try await s.waitForState("connected")
      #expect(try await s.titlesUpToMarker().isEmpty)
      #expect(
        try await s.tryCkbell("record", "delete", "marker", "--zone", "Zone", "--as-this-device")
          .status == 1)
      try await s.delete("marker")
      #expect(try await s.history(count: 2)[each: "reason"] == ["created", "deleted"])
    }
  }

  @Test func aWebTokenThatCouldNotBeSavedSurvivesAReload() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve("--fault", "single-use-tokens")
      let agent = try await s.setUp(notes)
      let secret = try #require(SignInTests.secretFiles(in: s).first)
      try Files.remove(secret)
      try Files.makeDirectory(secret)
      try await s.save(["a"])
      try await until("the failed save") { agent.errors.contains("could not be saved") }
      try await s.bus().call(BusObject("org.ckbell.Agent"), "Reload")
      try await s.waitForState("connected")
      #expect(try await s.titlesUpToMarker() == ["a"])
    }
  }

  @Test func aSecondSessionOnTheSameHomeIsToldWhyNothingOpens() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      try await s.save(["a"])
      let id = try await s.history(count: 1)[each: "id"][0]
      try await s.startBareBus()
      let run = try await s.tryCkbell("open", id)
      #expect(run.status == 1 && run.errors.contains("another session"))
    }
  }
}
