import CloudKitModel
import Harness
import Platform

/// A sandbox in which the moments of bus messages are noted, at little cost to the two cores.
@MainLoop
struct Bench {
  let s: Sandbox
  private let monitor: Program

  init(_ sandbox: Sandbox) async throws {
    s = sandbox
    try await s.spy?.stop()
    // The pages of a binary that has just been linked would count as dirty.
    try await s.execute(["sync"])
    let monitor = try s.start([
      "dbus-monitor", "--profile", "member=Notify", "member=ActionInvoked",
    ])
    try await until("the bus monitor") { monitor.output.contains("NameLost") }
    self.monitor = monitor
  }

  /// When the bus carried each message of this name.
  func times(of member: String) -> [Double] {
    monitor.output.utf8.split(separator: UInt8(ascii: "\n")).map(Substring.init)
      .filter { $0.hasSuffix("\t" + member) }.compactMap { Double($0.split(separator: "\t")[1]) }
  }

  /// Runs `body`, and returns the time of the `count`th `Notify` from then on.
  func timeOfBanner(_ count: Int = 1, after body: @MainLoop () async throws -> Void) async throws
    -> Double
  {
    let before = times(of: "Notify").count
    try await body()
    // Looking would compete with what is being measured.
    await pause(.milliseconds(60))
    return try await eventually("a banner", within: .seconds(300)) {
      times(of: "Notify").dropFirst(before + count - 1).first
    }
  }

  /// The median of `count` samples, each taken with an empty screen and a process at rest.
  func median(of count: Int, _ sample: @MainLoop (Int) async throws -> Double) async throws
    -> Double
  {
    var samples: [Double] = []
    for index in 0..<count {
      try await dunst("NotificationCloseAll")
      await pause(.milliseconds(150))
      samples.append(try await sample(index))
    }
    return samples.median
  }

  func dunst(_ method: String, _ arguments: Variant...) async throws {
    let object = BusObject("org.freedesktop.Notifications", interface: "org.dunstproject.cmd0")
    try await s.bus().call(object, method, arguments)
  }

  func pause(_ duration: Duration) async { await SystemClock().sleep(for: duration) }

  /// Saves a note for each number.
  func save(_ numbers: Range<Int>) async throws { try await s.save(numbers.map { "note \($0)" }) }

  /// Waits until the agent counts this many records as unread.
  func waitForUnread(_ count: Int) async throws {
    try await until("\(count) unread records", within: .seconds(600)) {
      try await s.status()["unread"].integer == Int64(count)
    }
  }

  /// `ntfy subscribe`, running `notify-send` for each message.
  func startPeer(_ arguments: String...) throws -> Program {
    let topic = try s.address().origin + "/peer"
    return try s.start(
      [try s.ntfyBinary(), "subscribe"] + arguments + [topic, #"notify-send "$m""#])
  }

  /// Starts the peer, and returns once it has shown a message.
  func startListeningPeer() async throws -> Program {
    let (peer, before) = (try startPeer(), times(of: "Notify").count)
    try await until("ntfy's client to listen") {
      try await s.publish("peer", "Hello")
      await pause(.milliseconds(500))
      return times(of: "Notify").count > before
    }
    return peer
  }
}
