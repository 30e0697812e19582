import CloudKitModel
import Harness
import Platform
import Rendering

extension Bench {
  private static let unfolded = "secrets = file\nburst = 0"

  /// Both clients against one real ntfy server. They take turns, so that a slow spell of the machine falls on both.
  func ntfy() async throws -> [Figure] {
    try await s.serveNtfy(isUnlimited: true)
    try s.configureNtfy(agent: "burst = 0", "[subscription alerts]\ntopic = ours")
    let agent = try await s.startAgent()
    let peer = try await startListeningPeer()
    func latency(_ topic: String, _ index: Int) async throws -> Double {
      try await median(of: 1) { _ in
        var start = 0.0
        return try await timeOfBanner {
          start = now
          try await s.publish(topic, "Message \(index)")
        } - start
      }
    }
    var samples: (ours: [Double], peer: [Double]) = ([], [])
    for index in 0..<101 {
      samples.ours.append(try await latency("ours", index))
      samples.peer.append(try await latency("peer", index))
    }
    let live = (ours: samples.ours.median, peer: samples.peer.median)
    try await s.ckbell("read")
    for program in [agent, peer] { try await program.stop() }

    // Drawing hundreds of banners would be counted against the peer.
    try await s.execute(["dunstctl", "set-paused", "true"])
    // The peer is told where the backlog starts, since it keeps no cursor.
    let last = try await s.publish("peer", "Seen")["id"].string ?? ""
    for index in 0..<1000 {
      for topic in ["ours", "peer"] { try await s.publish(topic, "Cached \(index)") }
    }
    var start = now
    let ours = try await timeOfBanner { try await s.startAgent(until: nil) } - start
    try await waitForUnread(1000)
    start = now
    let theirs = try await timeOfBanner(1000) { _ = try startPeer("--since", last) } - start
    return [
      Figure(
        name: "ntfy publish to `Notify`, median", ours: live.ours.time, peer: live.peer.time,
        target: "1/3 of ntfy's", isMet: live.ours <= live.peer / 3),
      Figure(
        name: "1,000 cached ntfy messages, stored and announced", ours: ours.time,
        peer: theirs.time,
        target: "1/10 of ntfy's", isMet: ours <= theirs / 10),
    ]
  }

  /// Two agents take turns, so that a slow spell of the machine or its disk falls on both.
  func push() async throws -> [Figure] {
    let large = try servePushes()
    try await s.setUp(agent: Self.unfolded, notes).stop()
    try await save(0..<100_000)
    let others = (1..<200).map { "[subscription s\($0)]\nzone = Zone\nrecord-type = Type\($0)\n" }
    try s.configure(agent: Self.unfolded, notes + others.joined())
    _ = try await timeStart()
    try await waitForUnread(100_000)
    var samples: (small: [Double], large: [Double]) = ([], [])
    try await Sandbox.run(on: "dunst") { sandbox in
      let other = try await Bench(sandbox)
      let small = try other.servePushes()
      try await sandbox.setUp(agent: Self.unfolded, notes)
      for _ in 0..<61 {
        samples.small.append(try await small())
        samples.large.append(try await large())
      }
    }
    return [
      Figure(
        name:
          "Courier reply to `Notify`, median; the same with 100,000 unread items and 200 subscriptions",
        ours: "\(samples.small.median.time); \(samples.large.median.time)", target: "within 20%",
        isMet: samples.large.median <= samples.small.median * 1.2)
    ]
  }

  /// Returns a way to time one push, from the moment that the courier's reply is handed to the HTTP server.
  private func servePushes() throws -> @MainLoop () async throws -> Double {
    var replied = 0.0
    try s.serveHere { request, cloud in
      guard request.url.segments.first == "aps" else { return nil }
      let response = await cloud.respond(to: request)
      // The writer shares this process, and its own reply is not part of the figure.
      await pause(.milliseconds(10))
      replied = now
      return response
    }
    return {
      // Pushes less than a second apart count as a queue, which the agent overtakes by reading the zone.
      await pause(.milliseconds(500))
      let time = try await timeOfBanner { try await save(0..<1) } - replied
      try await dunst("NotificationCloseAll")
      return time
    }
  }

  /// Until the handler, a shell script, has read the clock.
  func click() async throws -> [Figure] {
    let log = s.root + "/started"
    let handler = try s.script("stamp", #"exec date +%s.%N >>"\#(log)""#)
    try await s.setUp(agent: Self.unfolded, notes + "handler = \(handler)")
    try await s.ckbell("install")
    func timeOfHandler(after body: @MainLoop () async throws -> Void) async throws -> Double {
      try Files.remove(log)
      try await body()
      await pause(.milliseconds(60))
      return try await eventually("the handler") { Double(textSoFar(at: log).trimmed) }
    }
    let warm = try await median(of: 51) { index in
      _ = try await timeOfBanner { try await save(index..<index + 1) }
      await pause(.milliseconds(150))
      let started = try await timeOfHandler { try await dunst("NotificationAction", .uint32(0)) }
      return started - (times(of: "ActionInvoked").last ?? 0)
    }
    let ids = try await s.history()[each: "id"]
    let bus = try s.bus()
    let agent = BusObject("org.ckbell.Agent", interface: "org.freedesktop.Application")
    let cold = try await median(of: 21) { index in
      try await s.ckbell("quit")
      let start = now
      let link = Variant.string("ckbell://item/" + ids[index])
      return try await timeOfHandler {
        try await bus.call(
          agent, "Open", [.array(type: "s", [link]), .dictionary([:])], starting: true)
      } - start
    }
    return [
      Figure(
        name: "Click to handler, median", ours: warm.time, target: "20 ms", isMet: warm <= 0.02),
      Figure(
        name: "The same on a cold launch", ours: cold.time, target: "150 ms", isMet: cold <= 0.15),
    ]
  }
}
