import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

/// Against the real `ntfy serve`, on loopback.
struct NtfyTests {
  @Test func aTopicListsWhatItsServerStillHas() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serveNtfy()
      for (text, priority) in [("calm", "2"), ("loud", "5")] {
        try await s.publish("alerts", text, headers: ["priority": priority])
      }
      try s.configureNtfy("[subscription alerts]\ntopic = alerts")
      try await s.startAgent()
      #expect(try await s.ckbell("list", "alerts", "--json").objects.count == 2)
      #expect(
        try await s.ckbell("list", "alerts", "--json", "--where", "priority > 3").objects[
          each: "title"] == ["loud"])
    }
  }

  @Test func aListHasTheLongTextThatTheHistoryHas() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serveNtfy()
      try s.configureNtfy(Self.alerts + "predicate = message CONTAINS 'needle'")
      try await s.startAgent()
      try await s.publish("alerts", "needle" + String(repeating: " hay", count: 2000))
      try await until("the item") {
        try await s.ckbell("history", "--json").objects.count == 1
      }
      #expect(try await s.ckbell("list", "alerts", "--json", "--search", "hay").objects.count == 1)
    }
  }

  @Test(arguments: ["message CONTAINS 'needle'", "NOT message CONTAINS 'needle'"])
  func aListSaysThatItCouldNotTestALongText(predicate: String) async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serveNtfy()
      try await s.publish("alerts", "needle" + String(repeating: " hay", count: 2000))
      try s.configureNtfy(Self.alerts)
      try await s.startAgent()
      let list = try await s.tryCkbell("list", "alerts", "--json", "--where", predicate)
      #expect(list.status == 1 && list.output.isEmpty)
      #expect(list.errors.contains("1 long message is left out"))
      #expect(try await s.ckbell("list", "alerts", "--json").objects.count == 1)
    }
  }

  static let alerts = "[subscription alerts]\ntopic = alerts\n"

  @Test func fiveHundredMessagesArriveOnceThroughKillsAndRestarts() async throws {
    try await Sandbox.run(on: "none") { s in
      var server = try await s.serveNtfy(isUnlimited: true)
      try s.configureNtfy(Self.alerts + "[subscription other]\ntopic = other")
      try await s.publish("alerts", "before the baseline")
      var agent = try await s.startAgent()
      // Before any message, so the cursor must be there already.
      try await agent.stop(SIGKILL)
      let texts = (0..<500).map { "message \($0)" }
      for (index, text) in texts.enumerated() {
        try await s.publish(index.isMultiple(of: 3) ? "other" : "alerts", text)
        if index % 50 == 10 {
          try await agent.stop(SIGKILL)
          try await s.waitForOwner(of: "org.ckbell.Agent", toExist: false)
          agent = try await s.startAgent(until: index % 100 == 10 ? "connected" : nil)
        }
        if index % 150 == 120 {
          try await server.stop()
          server = try await s.serveNtfy(isUnlimited: true)
        }
      }
      try await s.history(count: 500)
      try await agent.stop()
      try await s.startAgent()
      #expect(try await s.history()[each: "body"].sorted() == texts.sorted())
    }
  }

  @Test func anEditReplacesAndClearAndDeleteWithdraw() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serveNtfy()
      try s.configureNtfy(Self.alerts)
      try await s.startAgent()
      try await s.publish("alerts/job", "1 of 2", headers: ["title": "Running", "priority": "5"])
      let first = try await s.banner("Running")
      #expect(first.message.text.contains("byte 2"), "priority 5 is critical")
      try await s.publish("alerts/job", "2 of 2", headers: ["title": "Done"])
      #expect(try await s.banner("Done").replaces == first.number)
      try await s.publish("alerts/job/clear")
      try await until("the clearing") { s.spy?.closed.count == 1 }
      try await s.publish("alerts/slip", "oops", headers: ["title": "Slip"])
      let slip = try await s.banner("Slip")
      try await s.publish("alerts/slip", method: "DELETE")
      try await until("the withdrawal") { s.spy?.closed == [first, slip].compactMap(\.number) }
      #expect(
        try await s.history()[each: "reason"] == ["created", "updated", "created", "deleted"]
          && s.banners.count == 3)
    }
  }

  @Test func aTopicAddedLaterStartsFromThenAndPredicatesAndOnChangeWork() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serveNtfy()
      try s.configureNtfy(Self.alerts)
      try await s.publish("builds", "old", headers: ["priority": "5", "tags": "red"])
      try await s.startAgent()
      try await s.ckbell(
        "subscribe", "builds", "--topic", "builds", "--predicate",
        "priority > 3 AND tags CONTAINS 'red'", "--title", "Build: {message}",
        "--on-change", s.recorder() + " {tags}")
      try await s.publish("builds", "minor", headers: ["tags": "red"])
      try await s.publish("builds", "broken", headers: ["priority": "4", "tags": "red,ci"])
      try await s.banner("Build: broken")
      #expect(try await s.call().arguments == ["red,ci"])
      #expect(try await s.history()[each: "body"] == ["broken"])
    }
  }

  @Test func aClickOpensOnlySafeLinksAndElseThePageWithItsAttachment() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serveNtfy()
      try s.configureNtfy(Self.alerts)
      try await s.startAgent()
      let photo = repository + "/Sources/Commands/Demo/house.png"
      try await s.execute([
        "curl", "-fsT", photo, "-H", "Title: Photo", "-H", "Click: file:///none",
        s.address().origin + "/alerts",
      ])
      try await s.banner("Photo")
      try await s.clickBanner()
      #expect(try await s.viewedPage().contains(Files.read(photo).base64))

      let actions =
        "view, Logs, http://127.0.0.1/logs; http, Fire, http://127.0.0.1/fire; view, Shell, ssh://127.0.0.1"
      try await s.publish(
        "alerts", "x",
        headers: ["title": "Linked", "click": "http://127.0.0.1/page", "actions": actions])
      let banner = try await s.banner("Linked").message.text
      #expect(banner.contains("\"Logs\"") && !banner.contains("Fire") && !banner.contains("Shell"))
      try await s.clickBanner()
      try await until("the link") { s.viewed.count == 2 }
      let id = try await s.history()[each: "id"][1]
      try await s.bus().call(
        BusObject("org.ckbell.Agent", interface: "org.freedesktop.Application"), "ActivateAction",
        [.string("link0"), .array(type: "v", [.boxed(.string(id))]), .dictionary([:])])
      try await until("the button's link") { s.viewed.count == 3 }
      #expect(s.viewed.dropFirst() == ["http://127.0.0.1/page", "http://127.0.0.1/logs"])
    }
  }

  @Test(arguments: [false, true])
  func aPrivateTopicNeedsAPasswordOrAToken(usesToken: Bool) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serveNtfy(isPrivate: true)
      let ntfy = [
        "env", "NTFY_CONFIG_FILE=\(s.root)/ntfy.yml", "NTFY_PASSWORD=pass: word",
        try s.ntfyBinary(),
      ]
      try await s.execute(ntfy + ["user", "add", "--role=admin", "reader"])
      let added = try await s.execute(ntfy + ["token", "add", "reader"])
      let token = try #require(
        (added.output + added.errors).split(separator: " ").first { $0.hasPrefix("tk_") })

      try await s.ckbell("init", "test", "--type", "ntfy", "--server", s.address().origin)
      #expect(
        try await s.findings("subscriptions")[each: "detail"] == ["there is no topic to follow"])
      try await s.ckbell("subscribe", "alerts", "--topic", "alerts", "--handler", s.recorder())
      let agent = try await s.startAgent(until: "signed-out")
      #expect(try await s.findings("account")[each: "remedy"] == ["Run: ckbell login test"])
      try await s.execute(
        [s.binary, "login", "--token-stdin"] + (usesToken ? [] : ["--user", "reader"]),
        input: usesToken ? "\(token)\n" : "pass: word\n")
      try await s.waitForState("connected")
      #expect(try await s.findings("subscriptions")[each: "result"] == ["ok"])

      try await s.publish(
        "alerts", "the file", headers: ["authorization": "Bearer \(token)", "filename": "../a.txt"])
      try await s.openItem()
      #expect(
        try text(at: try await s.call().field("attachment")["path"].string ?? "") == "the file")
      #expect(!agent.errors.contains(token) && !agent.errors.contains("pass: word"))
    }
  }

  @Test func missedKeepalivesEndTheStreamAndNothingIsLost() async throws {
    try await Sandbox.run(on: "none") { s in
      let server = try await s.serveNtfy()
      try s.configureNtfy(account: "idle-timeout = 1s", Self.alerts)
      try await s.startAgent()
      server.send(SIGSTOP)
      try await s.waitForState("offline", saying: "keepalive")
      server.send(SIGCONT)
      try await s.publish("alerts", "after")
      #expect(try await s.history(count: 1)[each: "body"] == ["after"])
    }
  }

  @Test func aServerThatReplaysItsWholeCacheRepeatsNothing() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serveNtfy()
      try await s.publish("alerts", "before the baseline")
      let real = try s.address()
      // ntfy answers a `since` that it does not know as it answers `all`.
      let forgetful = try HTTPServer(port: 0) { request in
        if request.url.parameters["poll"] == nil { await Wakeup().wait() }
        let whole = HTTPRequest(
          "GET", real.appending(request.url.path, query: ["poll": "1", "since": "all"]))
        var response =
          (try? await HTTPClient(proxy: .direct).send(whole, limit: 1 << 20))
          ?? HTTPResponse(status: 502)
        response.headers = response.headers.filter { $0.key == "date" }
        return response
      }
      defer { forgetful.stop() }
      try s.configureNtfy(Self.alerts)
      try await s.startAgent().stop()
      try s.write(
        text(at: s.configurationPath).replacing(real.origin, with: forgetful.address.origin),
        to: s.configurationPath)
      try Database(path: s.state + "/inbox.sqlite").run(
        "UPDATE profiles SET identity = \(forgetful.address.origin)")
      for (count, text) in [(1, "first"), (2, "second")] {
        try await s.publish("alerts", text)
        let agent = try await s.startAgent(until: nil)
        try await s.history(count: count)
        try await agent.stop()
      }
      #expect(try await s.history()[each: "body"] == ["first", "second"])
    }
  }

  @Test func initialDeliversOnlyTheLatestOfWhatStillStands() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serveNtfy()
      try s.configureNtfy(
        Self.alerts + "\ninitial = deliver\non-change = \(s.recorder()) {message}")
      try await s.publish("alerts/gone", "retracted")
      try await s.publish("alerts/gone", method: "DELETE")
      for text in ["first", "second"] { try await s.publish("alerts/job", text) }
      try await s.startAgent()
      try await s.publish("alerts", "live")
      try await s.call(2)
      #expect(try s.calls.map(\.arguments) == [["second"], ["live"]])
    }
  }

  @Test func initRefusesATopicsAddressAndLoginAWrongPassword() async throws {
    try await Sandbox.run { s in
      try await s.serveNtfy(isPrivate: true)
      let server = try s.address().origin
      #expect(
        try await s.tryCkbell("init", "--type", "ntfy", "--server", server + "/alerts").errors
          .contains("without a topic"))
      try await s.ckbell("init", "--type", "ntfy", "--server", server)
      try await s.execute([
        "env", "NTFY_CONFIG_FILE=\(s.root)/ntfy.yml", "NTFY_PASSWORD=right", try s.ntfyBinary(),
        "user", "add", "reader",
      ])
      #expect(
        try await s.tryCkbell("login", "--user", "reader", input: "wrong").errors.contains("401"))
      try await s.ckbell("login", "--user", "reader", input: "right")
    }
  }

  @Test func aTextThatTheServerMakesAFileIsStillTextOnThePage() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serveNtfy()
      try s.configureNtfy(Self.alerts)
      try await s.startAgent()
      try await s.publish(
        "alerts", String(repeating: "a line of the log\n", count: 400) + "the end")
      try await s.openItem()
      #expect(try await s.viewedPage().contains("the end"))
    }
  }
}
