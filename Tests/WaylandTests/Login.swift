import CloudKitModel
import Harness
import Platform
import Testing

/// The throw-away login that `scripts/test-in-wayland` runs these tests in, with the package installed.
enum Login {
  enum Desktop: String {
    case gnome, kde, sway
  }

  /// `nil` anywhere else, where no test runs, since each takes over the session and the home.
  static let desktop: Desktop? = Host.variable("CKBELL_WAYLAND").flatMap(Desktop.init)

  /// The unit of the agent that the login started, noted before the first test replaces that agent.
  @MainLoop private(set) static var unitAtLogin: String?

  /// Runs `body` with a server, a signed-in account, and no agent yet.
  static func run(_ body: @escaping @MainLoop (Sandbox) async throws -> Void) async throws {
    try await Sandbox.run { s in
      try await s.joinDesktop()
      s.environment["CKBELL_VIEWER"] = "browser"
      if unitAtLogin == nil { unitAtLogin = try unit(of: await s.agentProcess()) }
      try await reset(s)
      try await s.serve()
      try await s.app().database(.private).createZone(.test)
      try s.configure()
      try await s.signIn()
      do {
        try await body(s)
      } catch {
        try await s.keepScreenshot(
          "wayland-\(desktop?.rawValue ?? "")-failure-\(s.server?.port ?? 0)")
        let journal = try await s.attempt(["journalctl", "--user", "-n", "40"])
        throw HarnessError("\(error)\n\(journal.output)")
      }
    }
  }

  /// Takes away what the last test left.
  @MainLoop
  private static func reset(_ s: Sandbox) async throws {
    // A failure may leave GNOME's overview or a prompt open.
    try await s.execute(["xdotool", "key", "Escape", "Escape"])
    try await s.ckbell("read")
    try await s.ckbell("quit")
    try await s.execute(["systemctl", "--user", "stop", "ckbell"])
    try await s.attempt(["systemctl", "--user", "reset-failed", "ckbell"])
    try await s.execute(["systemctl", "--user", "set-environment", "CKBELL_VIEWER=browser"])
    try Files.remove(s.state)
  }

  static func unit(of process: Int32) throws -> String {
    let lines = try text(at: "/proc/\(process)/cgroup").split(separator: "\n")
    return Files.name(of: String(lines.first { $0.hasPrefix("0::") } ?? ""))
  }

  static func processGroup(of process: Int32) throws -> Int32? {
    let fields = try text(at: "/proc/\(process)/stat").split(separator: ") ").last?.split(
      separator: " ")
    return fields?.dropFirst(2).first.flatMap { Int32($0) }
  }

  /// Where the first banner is drawn, as `scrot` takes it. It holds no clock and no pointer.
  static var bannerArea: String {
    switch desktop {
    case .gnome: "420,45,440,50"
    case .kde: "950,660,300,50"
    case .sway, nil: "1000,15,250,30"
    }
  }

  /// The link in a banner with one line of text and no picture.
  static let plasmaLink = "932 660"
}

extension Trait where Self == ConditionTrait {
  static func on(_ desktops: Login.Desktop...) -> ConditionTrait {
    .enabled(if: Login.desktop.map(desktops.contains) ?? false)
  }
}

extension Sandbox {
  /// Has the bus start the agent with these settings, as a login does.
  func startInUnit(agent: String = "", _ subscription: String = "") async throws {
    try configure(agent: "secrets = file\nin-foreground = alert\n" + agent, notes + subscription)
    try await ckbell("start")
    try await waitForState("connected")
  }

  /// Does what should bring a banner, and waits until it has been drawn.
  func expectPopup(_ title: String, after action: @MainLoop () async throws -> Void) async throws {
    let empty = try await emptyBannerArea()
    try await action()
    try await banner(title)
    try await until("\(title) to be drawn") { try await picture(of: Login.bannerArea) != empty }
  }

  /// Saves a note, and waits until it is on the screen.
  func show(_ name: String) async throws {
    try await expectPopup(name) { try await save([name]) }
    try await status()
  }

  /// The banner area as it was at login.
  @MainLoop private static var background: [UInt8]?

  /// Waits until no banner is drawn. GNOME keeps one up until the user moves.
  @discardableResult
  func emptyBannerArea() async throws -> [UInt8] {
    // The wallpaper may still be loading just after login.
    let background =
      if let known = Self.background { known } else {
        try await steadyPicture(of: Login.bannerArea, for: .seconds(3))
      }
    Self.background = background
    try await until("the banners to go") {
      try await execute(["xdotool", "mousemove", "\(Int.random(in: 280...320))", "400"])
      return try await picture(of: Login.bannerArea) == background
    }
    return background
  }

  /// Waits until a part of the screen has not changed for a while.
  @discardableResult
  func steadyPicture(of area: String, for span: Duration) async throws -> [UInt8] {
    var last = [UInt8]()
    var since = SystemClock().uptime
    try await until("the screen to settle") {
      let now = try await picture(of: area)
      if now != last {
        last = now
        since = SystemClock().uptime
      }
      return SystemClock().uptime - since > span
    }
    return last
  }

  /// A program that notes its process id and its token, and stays, as a window would.
  func lingeringProgram() throws -> String {
    try script(
      "linger",
      #"""
      echo "$XDG_ACTIVATION_TOKEN" >"\#(root)/token"
      echo $$ >"\#(root)/lingering"
      while [ -d "\#(root)" ]; do sleep 0.2; done
      """#)
  }

  func lingeringProcess() async throws -> Int32 {
    try await eventually("the program") { Int32(textSoFar(at: root + "/lingering").trimmed) }
  }
}
