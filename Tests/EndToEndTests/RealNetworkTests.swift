import CloudKitClient
import CloudKitModel
import Glibc
import Harness
import LocalServer
import Platform
import Testing

/// The main job on the networks that laptops meet.
struct RealNetworkTests {
  @Test func theMainJobSurvivesHTTP2LatencyFewIndexesAndADeadLink() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let gateway = try await s.serveBehindGateway([
        "--callback", "post-message", "--fault", "latency=200ms", "--fault",
        "only-indexes=___recordID",
      ])
      let port = try s.freePort()
      let link = try s.start([repository + "/Tests/Fixtures/relay.py", "\(port)", "\(gateway)"])
      try await until("the link") { link.output.contains("listening") }
      let version = try await s.execute([
        "curl", "-so", "/dev/null", "-w", "%{http_version}", "--cacert", s.root + "/ca.pem",
        "https://127.0.0.1:\(port)/",
      ])
      #expect(version.output == "2")
      try await s.save(["edited", "deleted"], in: .default, of: .public)
      try s.configure(
        account:
          "ca-file = \(s.root)/ca.pem\ncallback-port = \(s.freePort())\nidle-timeout = 3s\npoll-interval = 1s",
        publicNotes + "handler = \(s.recorder())")
      try s.reroute(to: port)

      try await Browser(in: s).signIn(in: s)
      try await s.startAgent()
      #expect(try await s.status()["accounts"][0]["subscriptions"][0]["route"].string == "listing")
      try await s.ckbell(
        "record", "save", "Note", "--database", "public", "--name", "first", "title=Hello")
      try await s.banner("Hello")
      try await s.clickBanner()
      #expect(try await s.call().field("title").string == "Hello")

      try await s.fault("drop-pushes")
      link.send(SIGUSR1)
      try await until("the cut") { link.output.contains("cut") }
      try await s.save(["created", "edited"], in: .default, of: .public)
      try await s.delete("deleted", in: .default, of: .public)
      try await s.history(count: 4, within: .seconds(20))
      try await s.fault("drop-pushes=0")
      try await s.save(["last"], in: .default, of: .public)
      let events = try await s.history(count: 5).map {
        "\($0["reason"].string ?? "") \($0["recordName"].string ?? "")"
      }
      #expect(
        events.sorted() == [
          "created created", "created first", "created last", "deleted deleted", "updated edited",
        ])
    }
  }

  @Test func anUnrelatedRouteDropsNoConnectionAndANewSourceAddressDoes() async throws {
    try await Sandbox.run(on: "none") { s in
      let asRoot = getuid() == 0 ? [] : ["--user", "--map-current-user", "--keep-caps"]
      let holder = try s.start(
        ["unshare", "--net"] + asRoot + [
          "sh", "-c", "ip link set lo up && echo up && exec sleep infinity",
        ])
      try await until("the namespace") { holder.output.contains("up") }
      let enter =
        ["nsenter", "--target", "\(holder.id)", "--net"]
        + (asRoot.isEmpty ? [] : ["--user", "--preserve-credentials", "--keep-caps"])
      s.binary = try s.script("inside", "exec \(enter.joined(separator: " ")) \(s.binary) \"$@\"")
      try await s.serve()
      let port = try s.address().port
      @MainLoop func connections() async throws -> Set<Substring> {
        let lines = try await s.execute(
          enter + ["ss", "-Htn", "state", "established", "dport", "=", ":\(port)"]
        ).output
        return Set(
          lines.split(separator: "\n").compactMap { $0.split(separator: " ").dropFirst(2).first })
      }
      // This account's recovery shows that the agent has heard of the change.
      let fussy = try s.start([s.binary, "serve", "--port", "9000", "--api-token", "another"])
      try await until("the second server") { fussy.output.contains("Serving") }
      try s.configure(
        "[account failed]\nserver = http://127.0.0.1:9000\ncontainer = c\nenvironment = development\napi-token = t\npoll-interval = 1h\n"
          + publicNotes
          + "account = test\n[subscription other]\naccount = failed\ndatabase = public\nrecord-type = Note"
      )
      try await s.signIn()
      try await s.startAgent()
      try await s.waitForState("blocked", account: 1)
      try await fussy.stop()
      let lenient = try s.start([s.binary, "serve", "--port", "9000"])
      try await until("the second server") { lenient.output.contains("Serving") }
      let before = try await eventually("the poll") {
        try await connections().nonEmpty.flatMap { $0.count >= 2 ? $0 : nil }
      }

      try await s.execute(enter + ["ip", "route", "add", "192.0.2.0/24", "dev", "lo"])
      try await s.waitForState("polling", account: 1)
      #expect(try await connections().isSuperset(of: before))

      try await s.execute(enter + ["ip", "address", "add", "127.0.0.2/32", "dev", "lo"])
      try await s.execute(
        enter + [
          "ip", "route", "replace", "local", "127.0.0.1", "dev", "lo", "table", "local", "src",
          "127.0.0.2",
        ])
      try await until("new connections from the new address") {
        try await connections().count { $0.hasPrefix("127.0.0.2:") } >= 2
      }
    }
  }

  @Test func aGatewayIsPassedWithItsClientCertificateAndABadOneIsNamed() async throws {
    try await Sandbox.run { s in
      let port = try await s.serveBehindGateway(gateway: [
        "--verify-client", "--verify-client-cacert=\(s.root)/ca.pem",
      ])
      @MainLoop func attempt(_ keys: String) async throws -> Program {
        try s.configure(account: "ca-file = \(s.root)/ca.pem\n" + keys)
        try s.reroute(to: port)
        return try await s.tryCkbell("record", "query", "Note", "--database", "public")
      }
      #expect(
        try await attempt(
          "client-certificate = \(s.root)/server.pem\nclient-key = \(s.root)/server.key"
        ).status == 0)
      try await s.execute([
        "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=stranger",
        "-keyout", s.root + "/other.key", "-out", s.root + "/other.pem",
      ])
      let untrusted = "client-certificate = \(s.root)/other.pem\nclient-key = \(s.root)/other.key"
      // The refusal races with the request, so it comes as an alert, a reset or a broken pipe.
      for _ in 1...10 {
        for (keys, remedy) in [
          ("", "Set client-certificate"), (untrusted, "Check client-certificate"),
        ] {
          let errors = try await attempt(keys).errors
          #expect(errors.contains(remedy), "\(errors)")
        }
      }
      for (key, cause) in [("ca.key", "does not go with"), ("ca.pem", "holds no private key")] {
        let errors = try await attempt(
          "client-certificate = \(s.root)/server.pem\nclient-key = \(s.root)/\(key)"
        ).errors
        #expect(errors.contains("\(s.root)/\(key) \(cause)"), "\(errors)")
      }
    }
  }

  @Test func gatewayHeadersReachOnlyTheServerAndAFileThatAppearsIsPickedUp() async throws {
    try await Sandbox.run(on: "none") { s in
      var strays: [String?] = []
      let elsewhere = try HTTPServer(port: 0) { request in
        strays.append(request.headers["x-gate"])
        return HTTPResponse(body: [1])
      }
      defer { elsewhere.stop() }
      try s.serveHere { request, _ in
        if request.method == "GET", request.url.segments.first == "assets" {
          return HTTPResponse(status: 302, headers: ["location": elsewhere.address.origin])
        }
        let isLetIn = request.headers["x-gate"] == "gate-secret"
        return isLetIn
          ? nil
          : HTTPResponse(
            status: 301,
            headers: ["location": "http://127.0.0.1:1/login?back=" + request.url.target])
      }
      try s.configure(publicNotes)
      #expect(
        try await s.tryCkbell("record", "get", "a").errors.contains(
          "redirects to http://127.0.0.1:1/login. "))

      try s.configure(
        account: "header-file = \(s.root)/headers\napi-token-file = \(s.root)/token",
        publicNotes + "handler = \(s.recorder())")
      try s.write("X-Gate gate-secret\n", to: "headers")
      try await s.signIn()
      let agent = try await s.startAgent(until: nil)
      try await s.waitForState("blocked", saying: "\(s.root)/headers:1: This is not a header")
      try s.write("\u{FEFF}# The gate\r\nX-Gate:  gate-secret \r\n", to: "headers")
      try await s.waitForState("blocked", saying: "api-token-file")
      try s.write(Sandbox.apiToken, to: "token")
      try await s.waitForState("connected")
      try await s.ckbell(
        "record", "save", "Note", "--database", "public", "title=a", "f:asset=\(repository)/LICENSE"
      )
      try await s.openItem()
      try await s.call()
      #expect(strays == [nil] && !agent.errors.contains("gate-secret"))
    }
  }

  @Test(arguments: [
    ("127.0.0.1:PORT", true), ("127.0.0.0/8", true), ("example.org, 127.0.0.1", true),
    ("127.0.0.1:1", false), ("10.0.0.0/8", false),
  ])
  func noProxyTakesPortsAndRanges(exemptions: String, isDirect: Bool) async throws {
    try await Sandbox.run { s in
      try await s.makeCertificates()
      try await s.serve(
        "--tls-certificate", s.root + "/server.pem", "--tls-key", s.root + "/server.key")
      try s.configure(account: "ca-file = \(s.root)/ca.pem")
      s.environment["https_proxy"] = "http://127.0.0.1:\(try s.freePort())"
      s.environment["no_proxy"] = exemptions.replacing("PORT", with: "\(try s.address().port)")
      #expect(
        try await (s.tryCkbell("record", "query", "Note", "--database", "public").status == 0)
          == isDirect)
    }
  }

  @Test(arguments: ["strict-signatures", "no GET at all"])
  func aKeyWorksUnderEitherReadingOfASignedGETAndDoctorAgrees(reading: String) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await NetworkTests.makeKeys(in: s)
      var options = LocalCloud.Options()
      options.serverKeys["K"] = try VerifyingKey(pem: text(at: s.root + "/public.pem"))
      let cloud = try LocalCloud(options: options)
      try cloud.inject("strict-signatures")
      try s.serveHere { request, _ in
        if request.url.path.hasSuffix("zones/lookup") {
          return HTTPResponse(status: 403, json: CloudKitError(.accessDenied, "no"))
        }
        guard reading == "strict-signatures" || !request.url.path.hasSuffix("/list") else {
          return HTTPResponse(status: 401, json: CloudKitError(.authenticationFailed, "no"))
        }
        return await cloud.respond(to: request)
      }
      try s.configure(
        account: "key-id = K\nkey-file = \(s.root)/sec1.pem\npoll-interval = 200ms", publicNotes)
      try await s.startAgent(until: "polling")
      try await s.ckbell("record", "save", "Note", "title=Signed")
      try await s.banner("Signed")
      #expect(try await s.findings("account")[each: "result"] == ["ok"])
      #expect(
        try await s.findings("subscriptions")[each: "result"] == [
          reading == "strict-signatures" ? "ok" : "warning"
        ])
    }
  }

  @Test func aCourierThatClosesItsIdlePollsIsQuiet() async throws {
    try await Sandbox.run(on: "dunst") { s in
      var polls = 0
      let cloud = try s.serveHere { request, _ in
        if request.url.path == "/aps" { polls += 1 }
        return nil
      }
      for fault in ["idle-after=1.2s", "idle-reply=close", "bandwidth=200000"] {
        try cloud.inject(fault)
      }
      // Where no sound can be played, that would be the log's last line.
      let agent = try await s.setUp(notes + "sound = none")
      try await until("three closed polls") { polls > 3 }
      #expect(try await s.titlesUpToMarker().isEmpty)
      #expect(
        agent.errors.split(separator: "\n").last == "ckbell: test: connected"
          && !agent.errors.contains("polling"), "\(agent.errors)")
    }
  }
}
