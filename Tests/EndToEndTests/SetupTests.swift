import CloudKitClient
import CloudKitModel
import Harness
import Platform
import Testing

struct SetupTests {
  @Test func initAsksOnATerminalChecksAndHidesTheToken() async throws {
    try await Sandbox.run { s in
      try await s.serve("--api-token", "right-token")
      // Each answer is typed once its question is on the screen.
      let typist = try s.script(
        "typist",
        """
        answer() { until grep -qs "$1" \(s.root)/screen; do sleep 0.02; done; echo "$2"; }
        { answer Container: iCloud.org.example.Houses; answer Environment development; answer 'not shown' "$1"
          [ "$1" = wrong ] || { answer 'Sign in now' n; answer 'each login' n; }
        } | script -qefc '"\(s.binary)" init --server \(try s.address())' \(s.root)/screen
        status=$?; rm \(s.root)/screen; exit $status
        """)
      let refused = try await s.attempt([typist, "wrong"])
      #expect(
        refused.status == 1 && refused.output.contains("Nothing was saved")
          && !Files.exists(s.configurationPath))
      let screen = try await s.execute([typist, "right-token"]).output
      #expect(
        screen.contains("Tokens & Keys") && screen.contains("ckbell login houses")
          && !screen.contains("right-token"))
      #expect(
        try text(at: s.configurationPath).contains("api-token = right-token")
          && Files.status(of: s.configurationPath)?.permissions == 0o600)
    }
  }

  @Test func initWithFlagsFindsCoreDataAndInstalls() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve()
      try await s.app().database(.private).createZone(CoreData.zone)
      let missing = try await s.tryCkbell("init", "--server", s.address().origin)
      #expect(missing.status == 2 && missing.errors.contains("--container is missing"))
      try await s.ckbell(
        "init", "--server", s.address().origin, "--container", Sandbox.container, "--environment",
        "development", "--api-token", "t",
        "--token-stdin", "--core-data", "--install", input: "owner")
      try await s.ckbell("install", "--now")
      try await s.waitForState("connected")
      try await s.save(
        Record(name: "t", type: "CD_Task", fields: ["CD_name": .string("Mow")]), in: CoreData.zone)
      #expect(try await s.banner("New Task").body == "Mow")
      let databases = try await s.ckbell("subscriptions", "--json").objects[each: "database"]
      #expect(databases == ["private", "shared"])
    }
  }

  @Test func aSubscriptionThatChangesItsAccountSaysSo() async throws {
    try await Sandbox.run { s in
      for name in ["home", "work"] {
        try await s.ckbell(
          "init", name, "--type", "ntfy", "--server", "http://127.0.0.1:9", "--no-check")
      }
      try await s.ckbell("subscribe", "alerts", "--account", "home")
      let moved = try await s.ckbell("subscribe", "alerts", "--account", "work")
      #expect(moved.output == "Moved the subscription alerts from the account home to work.\n")

      let typist = try s.script(
        "typist",
        """
        { until grep -qs 'Move it from the account work to home' \(s.root)/$1; do sleep 0.02; done; echo "$1"; } |
          script -qefc '"\(s.binary)" subscribe alerts --account home' \(s.root)/$1
        """)
      #expect(try await s.attempt([typist, "no"]).status != 0)
      #expect(try text(at: s.configurationPath).contains("account = work"))
      try await s.execute([typist, "yes"])
      #expect(try text(at: s.configurationPath).contains("account = home"))
    }
  }

  @Test func theAgentFollowsTheFileAndOutlastsABrokenOne() async throws {
    try await Sandbox.run(on: "dunst") { s in
      func states() async throws -> [String] {
        try await s.ckbell("subscriptions", "--json").objects[each: "state"]
      }
      try await s.setUp("# Mine\n")
      try await s.ckbell(
        "subscribe", "notes", "--zone", "Zone", "--record-type", "Note", "--title", "{title}")
      try await until("the subscription to be saved") { try await states() == ["saved"] }
      let good = try text(at: s.configurationPath)
      let refused = try await s.tryCkbell("subscribe", "notes", "--predicate", "a = 1 OR")
      #expect(try refused.status == 2 && text(at: s.configurationPath) == good)

      try s.write(good + "tilte = x\n", to: s.configurationPath)
      #expect(
        try await s.banner("The configuration has a mistake").body.contains("Did you mean title?"))
      #expect(try await s.titlesUpToMarker().count == 1)
      try s.write(good, to: s.configurationPath)
      try await s.ckbell("unsubscribe", "notes")
      try await until("the subscription to be deleted") { try await states().isEmpty }
      #expect(try text(at: s.configurationPath).contains("# Mine"))
    }
  }

  @Test func aWrongConfigurationNamesFileLineKeyAndRemedy() async throws {
    try await Sandbox.run { s in
      try s.write(
        "[account a]\nserver = http://127.0.0.1\ncontainer = c\nenviroment = development\n",
        to: s.configurationPath)
      let run = try await s.tryCkbell("run")
      #expect(run.status == 2)
      #expect(
        run.errors
          == "ckbell: \(s.configurationPath):4: [account a] enviroment: There is no such key here. Did you mean environment?\n"
      )
    }
  }

  @Test func aChangeRightAfterSubscribingIsNew() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp("")
      try await s.ckbell(
        "subscribe", "notes", "--zone", "Zone", "--record-type", "Note", "--title", "{title}")
      try await s.save(["a"])
      #expect(try await s.titlesUpToMarker() == ["a"])
    }
  }

  @Test func aFlagThatSetsAKeyTakesAValueAndNoOtherDoes() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try s.configure(notes)
      for (option, line) in [
        ("--silent", "silent = true"), ("--silent=false", "silent = false"), ("--silent=", nil),
      ] {
        try await s.ckbell("subscribe", "notes", option)
        #expect(
          try text(at: s.configurationPath).split(separator: "\n").first { $0.hasPrefix("silent") }
            .map(
              String.init) == line)
      }
      #expect(try await s.tryCkbell("history", "--all=false").status == 2)
      let refusal = try await s.tryCkbell("subscribe", "other").errors
      #expect(refusal.contains("Nothing was saved") && !refusal.contains("config.ini:"))
    }
  }

  @Test func initReplacesATokenAndKeepsTheRest() async throws {
    try await Sandbox.run { s in
      try await s.serve("--api-token", "newer")
      try s.configure(notes)
      #expect(try await s.tryCkbell("init", "test", "--api-token", "wrong").status == 1)
      try await s.ckbell("init", "test", "--api-token", "-", input: "newer\n")
      let file = try text(at: s.configurationPath)
      #expect(file.contains("api-token = newer") && file.contains("[subscription notes]"))
    }
  }

  @Test func initStartsTheAgentAfterAYes() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serve()
      let typist = try s.script(
        "typist",
        """
        answer() { until grep -qs "$1" \(s.root)/screen; do sleep 0.02; done; echo "$2"; }
        { answer 'Sign in now' n; answer 'each login' y; } | script -qefc '"\(s.binary)" init --server \(try s.address()) \
          --container c --environment development --api-token t' \(s.root)/screen
        """)
      try await s.execute([typist])
      #expect(try await s.tryCkbell("status").status == 0)
      try await s.ckbell("quit")
    }
  }

  @Test func initTakesATokenFromAPipeThatStaysOpen() async throws {
    try await Sandbox.run { s in
      try s.serveHere()
      let command =
        "\(s.binary) init --server \(try s.address()) --container \(Sandbox.container) --environment development --api-token -"
      let config = s.configurationPath
      try await s.execute(
        ["sh", "-c", "{ echo tok; until [ -f \(config) ]; do sleep 0.05; done; } | \(command)"],
        within: .seconds(20))
      #expect(try text(at: config).contains("api-token = tok\n"))
    }
  }

  @Test func aSubscriptionThatHasFiredOnceSaysSo() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + "fires-once = true")
      #expect(try await !s.ckbell("status").output.contains("--rearm"))
      try await s.save(["a"])
      try await s.history(count: 1)
      #expect(try await s.ckbell("status").output.contains("ckbell subscribe notes --rearm"))
    }
  }

  @Test func doctorSaysWhenTheAgentFollowsAnotherFile() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes)
      let other = try s.write(text(at: s.configurationPath), to: "other.ini")
      let findings = try await s.tryCkbell("doctor", "--json", "--config", other).objects
      let agent = try #require(findings.first { $0["check"].string == "agent" })
      #expect(agent["result"].string == "warning")
      #expect(agent["detail"].string?.contains(s.configurationPath) == true)
    }
  }
}
