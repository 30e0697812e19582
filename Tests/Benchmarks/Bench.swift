import CloudKitClient
import CloudKitModel
import FoundationEssentials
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

  /// Saves a note for each number, named by a UUID as apps name theirs.
  ///
  /// - Parameter bytes: How much text each has beside its title.
  func save(
    _ numbers: Range<Int>, bytes: Int = 0, in zone: ZoneID = .test,
    of scope: DatabaseScope = .private
  ) async throws {
    let fields: [String: FieldValue] =
      bytes == 0 ? [:] : ["text": .string(String(repeating: "x", count: bytes)), "n": .int64(1)]
    let database = try s.app().database(scope)
    for batch in numbers.batches(of: 200) {
      let operations = batch.map {
        RecordOperation(.create, .note(UUID().uuidString, title: "note \($0)", fields))
      }
      _ = try await database.modify(operations, in: zone).map { try $0.get() }
    }
  }

  /// Starts the agent, and returns it with the time that it took to connect.
  func timeStart() async throws -> (agent: Program, time: Double) {
    let start = now
    let agent = try await s.startAgent(until: nil)
    try await until("the connection", within: .seconds(900)) {
      agent.errors.contains("test: connected")
    }
    return (agent, now - start)
  }

  /// Asks for the status every 20 ms while `body` runs, and returns the longest wait for a reply.
  func longestWaitForStatus(during body: @MainLoop () async throws -> Void) async throws -> Double {
    let bus = try s.bus()
    let asker = spawn { () -> Double in
      var longest = 0.0
      while !Task.isCancelled {
        let start = now
        // Until the agent has answered once, it is starting.
        if (try? await bus.call(BusObject("org.ckbell.Agent"), "Status")) != nil {
          longest = longest == 0 ? 1e-6 : max(longest, now - start)
        }
        await pause(.milliseconds(20))
      }
      return longest
    }
    defer { asker.cancel() }
    try await body()
    asker.cancel()
    return await asker.value
  }

  /// Waits until the agent counts this many records as unread.
  func waitForUnread(_ count: Int) async throws {
    try await until("\(count) unread records", within: .seconds(600)) {
      try await s.status()["unread"].integer == Int64(count)
    }
  }

  /// `ntfy subscribe`, running `notify-send` for each message.
  func startPeer(_ arguments: String..., at origin: String? = nil) throws -> Program {
    let topic = try (origin ?? s.address().origin) + "/peer"
    return try s.start(
      [try s.ntfyBinary(), "subscribe"] + arguments + [topic, #"notify-send "$m""#])
  }

  /// Starts the peer, and returns once it has shown a message.
  func startListeningPeer(at origin: String? = nil) async throws -> Program {
    let peer = try startPeer(at: origin)
    let before = times(of: "Notify").count
    try await until("ntfy's client to listen") {
      try await s.publish("peer", "Hello")
      await pause(.milliseconds(500))
      return times(of: "Notify").count > before
    }
    return peer
  }
}
