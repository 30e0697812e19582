import CloudKitModel
import Glibc
import Platform

/// One run of the recording handler.
package struct HandlerCall: Sendable {
  package let arguments: [String]
  package let environment: [String: String]
  package let record: JSON
  package let descriptors: [String]

  package func field(_ name: String) -> JSON { record["fields"][name]["value"] }
}

extension Sandbox {
  func startDesktop(_ name: String) async throws {
    // What the default application is asked to open goes to a file.
    let viewer = try script("viewer", #"echo "$1" >>"\#(root)/viewed""#)
    let types = [
      "text/html", "x-scheme-handler/http", "x-scheme-handler/https", "x-scheme-handler/mailto",
    ]
    try write(
      "[Desktop Entry]\nType=Application\nName=Viewer\nExec=\(viewer) %u\n",
      to: "seed/.local/share/applications/viewer.desktop")
    try write(
      "[Default Applications]\n" + types.map { "\($0)=viewer.desktop\n" }.joined(),
      to: "seed/.local/share/applications/mimeapps.list")
    environment["WITH_DESKTOP_SEED"] = root + "/seed"
    let file = root + "/desktop.env"
    let desktop = try start([
      repository + "/scripts/with-desktop", name, "--", "sh", "-c",
      #"env -0 >"$1.new"; mv "$1.new" "$1"; exec sleep infinity"#, "sh", file,
    ])
    try await until("the desktop", within: .seconds(120)) {
      Files.exists(file) || !desktop.isRunning
    }
    guard desktop.isRunning else { throw HarnessError("\(name) did not start") }
    environment = try Self.variables(at: file)
    if name != "none" { spy = try await BusSpy(in: self) }
  }

  /// Takes over the session and the home that this process is in, which must be throw-away ones.
  package func joinDesktop() async throws {
    guard Host.variable("WITH_DESKTOP_PID") != nil else {
      throw HarnessError("this session is not from with-wayland. Run: make test-wayland")
    }
    environment = try Self.variables(at: "/proc/self/environ")
    environment["PATH"] = "\(root)/bin:/usr/bin"
    environment["LD_LIBRARY_PATH"] = nil
    spy = try await BusSpy(in: self)
  }

  /// Moves the sandbox to a new session bus, which can start none of the system's services.
  @discardableResult
  package func startBareBus(messageLimit: Int = 32 << 20) async throws -> Program {
    let socket = root + "/bare-bus"
    let configuration = try write(
      """
      <busconfig><type>session</type><listen>unix:path=\(socket)</listen>
      <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
      <limit name="max_message_size">\(messageLimit)</limit>
      </busconfig>
      """, to: "bare-bus.conf")
    let bus = try start([
      "dbus-daemon", "--nofork", "--print-address", "--config-file=" + configuration,
    ])
    try await until("the bus") { bus.output.contains(socket) }
    environment["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=" + socket
    return bus
  }

  /// Makes an application with these keys the default for pages and web addresses.
  package func makeDefaultBrowser(_ keys: String, named name: String = "viewer") throws {
    let folder = home + "/.local/share/applications"
    try write(
      "[Desktop Entry]\nType=Application\nName=Viewer\n\(keys)\n", to: "\(folder)/\(name).desktop")
    try write(
      "[Default Applications]\ntext/html=\(name).desktop\nx-scheme-handler/http=\(name).desktop\n",
      to: folder + "/mimeapps.list")
  }

  /// Waits for an agent to hold its name.
  package func agentProcess() async throws -> Int32 {
    let bus = try bus()
    return try await eventually("the agent") {
      try? await bus.call(.daemon, "GetConnectionUnixProcessID", [.string("org.ckbell.Agent")])
        .first?.uint32.map { Int32($0) }
    }
  }

  /// Keeps a screenshot under `.build/screenshots`, for people to look at.
  package func keepScreenshot(_ name: String) async throws {
    try Files.makeDirectory(repository + "/.build/screenshots")
    try await execute(["scrot", "--overwrite", "\(repository)/.build/screenshots/\(name).png"])
  }

  /// A part of the screen, `x,y,width,height`, as bytes that are equal when the pixels are.
  package func picture(of area: String) async throws -> [UInt8] {
    try await execute(["scrot", "--overwrite", "--autoselect", area, root + "/area.png"])
    return try Files.read(root + "/area.png")
  }

  private static func variables(at path: String) throws -> [String: String] {
    try Dictionary(
      text(at: path).split(separator: "\0").compactMap { $0.halves(around: "=") }.map {
        ($0.before, $0.after)
      }
    ) { $1 }
  }

  package func bus(_ variable: String = "DBUS_SESSION_BUS_ADDRESS") throws -> Bus {
    try Bus(address: environment[variable] ?? "")
  }

  /// Every notification that was sent to the daemon, in order.
  package var banners: [SentBanner] {
    guard let spy else { preconditionFailure("a test that looks at banners needs a desktop") }
    return spy.banners
  }

  /// Waits for the banner with this title, and for the daemon to have taken it.
  @discardableResult
  package func banner(_ title: String) async throws -> SentBanner {
    try await eventually("the banner \(title)") {
      banners.last { $0.title == title && $0.isAnswered }
    }
  }

  /// Clicks the first banner with the real pointer, which must rest on it for a moment first.
  ///
  /// - Parameter name: Keeps a screenshot under `.build/screenshots`, for people to look at.
  package func clickBanner(at position: String? = nil, keepingScreenshot name: String? = nil)
    async throws
  {
    if let window = ["X-Generic": "Dunst", "XFCE": "xfce4-notifyd"][
      environment["XDG_CURRENT_DESKTOP"]]
    {
      try await execute(["xdotool", "search", "--sync", "--onlyvisible", "--class", window])
    }
    for place in [environment["BANNER_XY"], position].compactMap(\.self) {
      try await execute(
        ["xdotool", "mousemove"] + place.split(separator: " ").map(String.init) + ["sleep", "0.5"])
    }
    if let name { try await keepScreenshot(name) }
    // A busy GNOME Shell drops a click from which the pointer has moved on.
    let gnomeBanner = "420,45,440,50"
    let before =
      environment["XDG_CURRENT_DESKTOP"] == "GNOME" ? try await picture(of: gnomeBanner) : nil
    try await execute(["xdotool", "click", environment["BANNER_BUTTON"] ?? "1"])
    if let before {
      try await until("the click to be taken") { try await picture(of: gnomeBanner) != before }
    }
    try await execute(["xdotool", "mousemove", "300", "400"])
  }

  /// Signals the notification daemon that the desktop started.
  package func signalDaemon(_ signal: Int32) throws {
    guard let id = environment["WITH_DESKTOP_PID"].flatMap({ Int32($0) }) else {
      throw HarnessError("there is no desktop")
    }
    kill(id, signal)
  }

  package func killDaemon() async throws {
    try signalDaemon(SIGKILL)
    try await waitForOwner(of: "org.freedesktop.Notifications", toExist: false)
  }

  package func waitForOwner(of name: String, toExist exists: Bool = true) async throws {
    let bus = try bus()
    try await until("\(name) to \(exists ? "appear" : "leave")") {
      (await bus.owner(of: name) != nil) == exists
    }
  }

  /// What the default application was asked to open.
  package var viewed: [String] {
    textSoFar(at: root + "/viewed").split(separator: "\n").map(String.init)
  }

  /// Waits for the default application's first page. GIO hands a `file:` URL over as a path.
  package func viewedPath() async throws -> String {
    let url = try await eventually("the page") { viewed.first }
    return url.after(prefix: "file://").map(WebAddress.decoded) ?? url
  }

  package func viewedPage() async throws -> String { try text(at: await viewedPath()) }

  /// A program that records each of its runs for ``calls``.
  package func recorder() throws -> String {
    try script(
      "recorder",
      #"""
      call="\#(root)/calls/.$(date +%s%N)"
      mkdir -p "$call"
      ls /proc/self/fd >"$call/descriptors"
      printf '%s\0' "$0" "$@" >"$call/arguments"
      env -0 >"$call/environment"
      cp "$CKBELL_RECORD_FILE" "$call/record"
      mv "$call" "\#(root)/calls/${call##*.}"
      """#)
  }

  package var calls: [HandlerCall] {
    get throws {
      try Files.names(in: root + "/calls").filter { !$0.hasPrefix(".") }.map { name in
        let path = "\(root)/calls/\(name)/"
        let words = try text(at: path + "arguments").split(
          separator: "\0", omittingEmptySubsequences: false)
        return try HandlerCall(
          arguments: words.dropFirst().dropLast().map(String.init),
          environment: Self.variables(at: path + "environment"),
          record: JSON(parsing: text(at: path + "record")),
          descriptors: text(at: path + "descriptors").split(separator: "\n").map(String.init))
      }
    }
  }

  /// Waits for the recorder's `number`th run.
  @discardableResult
  package func call(_ number: Int = 1) async throws -> HandlerCall {
    try await eventually("run \(number) of the handler") { try calls.dropFirst(number - 1).first }
  }
}
