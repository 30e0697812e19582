import CloudKitClient
import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

struct DoctorTests {
  /// One way to break a sound set-up, and the check that must then say `words`.
  struct Ailment: Sendable, CustomTestStringConvertible {
    let check: String
    let words: String
    let cause: @MainLoop (Sandbox) async throws -> Void

    init(
      _ check: String, _ words: String, _ cause: @escaping @MainLoop (Sandbox) async throws -> Void
    ) {
      self.check = check
      self.words = words
      self.cause = cause
    }

    var testDescription: String { "\(check): \(words)" }
  }

  static let entry = "/.config/autostart/org.ckbell.Agent.desktop"

  static let ailments: [Ailment] = [
    Ailment("configuration", "no such key") { try $0.configure("colour = red") },
    Ailment("configuration", "others can read") {
      try $0.write(text(at: $0.configurationPath), to: $0.configurationPath, permissions: 0o644)
    },
    Ailment("configuration", "strings:") { try $0.configure(account: "strings = none.strings") },
    Ailment("secrets", "api-token-file") { try $0.configure(account: "api-token-file = none") },
    Ailment("secrets", "PEM") { try $0.configure(account: "key-id = K\nkey-file = config.ini") },
    Ailment("network", "out of reach") {
      try $0.configure(account: "proxy = http://127.0.0.1:\($0.freePort())")
    },
    Ailment("network", "wants a sign-in") { try await $0.fault("captive-portal") },
    Ailment("tls", "does not exist") { try $0.configure(account: "ca-file = none.pem") },
    Ailment("tls", "unknown authority") { s in
      try await s.makeCertificates()
      try await s.serve(
        "--port", "0", "--tls-certificate", s.root + "/server.pem", "--tls-key",
        s.root + "/server.key")
      try s.configure()
    },
    Ailment("clock", "minutes off") { try await $0.fault("clock-ahead=1h") },
    Ailment("account", "nobody is signed in") { try await $0.ckbell("logout") },
    Ailment("account", "refuses the account") { try $0.configure(account: "api-token = wrong") },
    Ailment("indexes", "___modTime") { s in
      try await s.fault("missing-indexes=___modTime,___recordID")
      try s.configure(publicNotes)
    },
    Ailment("indexes", "no record type") { s in
      try s.serveHere { request, _ in
        request.url.path.hasSuffix("query")
          ? HTTPResponse(status: 404, json: CloudKitError(.notFound, "no such type")) : nil
      }
      try s.configure(publicNotes)
    },
    Ailment("subscriptions", "not on the server") { try $0.configure(notes) },
    Ailment("subscriptions", "zone Zone does not exist") { try $0.configure(notes) },
    Ailment("subscriptions", "something else") { s in
      try await s.app().database(.private).save(
        Subscription(id: "ckbell.notes", trigger: .database))
      try s.configure(notes)
    },
    Ailment("courier", "no push") { try await $0.fault("refuse-tokens") },
    Ailment("courier", "does not hold") { try await $0.fault("empty-replies") },
    Ailment("daemon", "has no notification daemon") { try await $0.killDaemon() },
    Ailment("daemon", "no notification daemon answers") {
      $0.environment["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=\($0.root)/none"
    },
    Ailment("daemon", "reports no clicks") { s in
      try await s.killDaemon()
      let bus = try s.bus()
      let methods = """
        <node><interface name="org.freedesktop.Notifications">
        <method name="GetServerInformation"><arg type="s" direction="out"/></method>
        <method name="GetCapabilities"><arg type="as" direction="out"/></method></interface></node>
        """
      try bus.export(introspection: methods, at: "/org/freedesktop/Notifications") { [bus] call in
        withExtendedLifetime(bus) {
          [call.member == "GetCapabilities" ? .array(type: "s", []) : .string("plain")]
        }
      }
      _ = try await bus.claim("org.freedesktop.Notifications")
    },
    Ailment("agent", "not running") { _ in },
    Ailment("autostart", "neither at login") { _ in },
    Ailment("autostart", "not there") { s in
      try await s.ckbell("install")
      try s.write(text(at: s.home + entry).replacing(s.binary, with: "/moved"), to: s.home + entry)
    },
    Ailment("autostart", "switched off") { s in
      try await s.ckbell("install")
      try s.write(text(at: s.home + entry) + "Hidden=true\n", to: s.home + entry)
    },
    Ailment("autostart", "sway runs no autostart entries") { s in
      try await s.ckbell("install")
      s.environment["SWAYSOCK"] = s.root + "/sway"
      try s.write("# exec ckbell start\n", to: s.home + "/.config/sway/config")
    },
    Ailment("agent", "no display") { s in
      try s.start(["env", "-u", "DISPLAY", s.binary, "run"])
      try await s.waitForOwner(of: "org.ckbell.Agent")
    },
    Ailment("handler", "not on the agent's") { s in
      try s.script("mine", "")
      try s.configure(notes + "handler = mine")
      try s.start(["env", "PATH=/usr/bin", s.binary, "run"])
      try await s.waitForOwner(of: "org.ckbell.Agent")
    },
    Ailment("browser", "no document portal") {
      try $0.makeDefaultBrowser("Exec=true %u\nX-SnapInstanceName=firefox")
    },
    Ailment("handler", "not an executable") {
      try $0.configure(notes + "on-change = no-such-program")
    },
    Ailment("handler", "no application opens") {
      try $0.configure(notes + "handler-url = nothing://{@name}")
    },
    Ailment("browser", "no application is the default") { s in
      for name in ["XDG_DATA_HOME", "XDG_DATA_DIRS"] { s.environment[name] = s.root + "/none" }
    },
    Ailment("browser", "sandbox") { s in
      try s.script("flatpak", "")
      try s.write(
        "[Desktop Entry]\nType=Application\nName=V\nExec=flatpak run browser %u\n",
        to: s.home + "/.local/share/applications/viewer.desktop")
    },
  ]

  @Test(arguments: ailments)
  func eachFailureIsNamedWithARemedy(ailment: Ailment) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve("--api-token", Sandbox.apiToken)
      try s.configure()
      try await s.signIn()
      try await ailment.cause(s)
      let doctor = try await s.tryCkbell("doctor", "--json")
      let finding = try doctor.objects.first {
        $0["check"].string == ailment.check && $0["detail"].string?.contains(ailment.words) == true
      }
      #expect(finding?["remedy"].string?.isEmpty == false, "\(doctor.output)")
      #expect(try (doctor.status == 0) == !doctor.objects[each: "result"].contains("failed"))
    }
  }

  @Test func theLineThatDoctorGivesForSwaySatisfiesIt() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.ckbell("install")
      s.environment["SWAYSOCK"] = s.root + "/sway"
      let remedy = try #require(try await s.findings("autostart").first?["remedy"].string)
      #expect(remedy.hasSuffix("/.config/sway/config: exec ckbell start"))
      try s.write("exec ckbell start\n", to: s.home + "/.config/sway/config")
      #expect(try await s.findings("autostart")[each: "result"] == ["ok"])
    }
  }

  @Test func aSoundSetUpPassesEveryCheck() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.makeCertificates()
      try await s.serve(
        "--tls-certificate", s.root + "/server.pem", "--tls-key", s.root + "/server.key")
      try await s.setUp(account: "ca-file = \(s.root)/ca.pem", publicNotes + "on-change = true")
      try await s.ckbell("install")
      let findings = try await s.ckbell("doctor", "--json").objects
      #expect(
        Set(findings[each: "result"]) == ["ok"] && Set(findings[each: "check"]).count == 16,
        "\(findings.json.serialized)")
    }
  }

  @Test(arguments: [("false", "keeps failing"), ("sleep 600", "30 items wait for on-change")])
  func aFailingOrLongOnChangeQueueIsNamed(command: String, words: String) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes + "on-change = \(command)")
      try await s.save((1...30).map { "note \($0)" })
      try await until("doctor to say so") {
        try await s.findings("agent")[each: "detail"].contains { $0.contains(words) }
      }
    }
  }

  @Test func aThrottledServerIsNamedWithItsWaitAndTheRequestsID() async throws {
    try await Sandbox.run { s in
      try await s.serve("--fault", "throttle=10m")
      try s.configure(notes)
      try await s.signIn()
      let finding = try #require(try await s.findings("account").first)
      #expect(finding["detail"].string?.contains(/a wait of 10m; request [0-9a-f-]{36}/) == true)
      #expect(finding["remedy"].string?.contains("limiting requests") == true)
    }
  }
}
