import CloudKitModel
import Harness
import Platform

extension Bench {
  /// Beside the peer, each having shown a notification and holding its connection.
  func idle() async throws -> [Figure] {
    try await s.serveNtfy(keepalive: "10m")
    let peer = try await startListeningPeer()
    s.server = nil
    let agent = try await startAndShowOne()
    let before = (try agent.contextSwitches, try peer.contextSwitches)
    await pause(.seconds(60))
    let switches = (try agent.contextSwitches - before.0, try peer.contextSwitches - before.1)
    let fresh = try agent.privateDirty
    let theirs = try peer.privateDirty
    try await save(1..<10_000)
    try await waitForUnread(10_000)
    try await s.execute([s.binary, "list", "notes", "--csv"])
    let used = try await restingMemory(of: agent)

    func memory(_ name: String, _ ours: Double) -> Figure {
      Figure(
        name: name, ours: ours.mebibytes, peer: theirs.mebibytes,
        target: "1/4 of ntfy's", isMet: ours <= theirs / 4)
    }
    return [
      memory("Idle private dirty memory with a full log, HTTP", fresh),
      memory("The same after 10,000 items and an export", used),
      Figure(
        name: "Context switches in 60 idle seconds", ours: "\(switches.0)", peer: "\(switches.1)",
        target: "0", isMet: switches.0 == 0),
    ]
  }

  /// As with Apple's service: the server's authority is one of the system's.
  func idleOverHTTPS() async throws -> [Figure] {
    try await s.makeCertificates()
    let port = try s.freePort()
    try await s.serveNtfy(keepalive: "10m", tlsPort: port)
    // The peer reads the system's authorities too, and this one beside them.
    s.environment["SSL_CERT_FILE"] = s.root + "/ca.pem"
    let peer = try await startListeningPeer(at: "https://127.0.0.1:\(port)")
    s.environment["SSL_CERT_FILE"] = nil
    s.server = nil
    try await s.serve(
      "--tls-certificate", s.root + "/server.pem", "--tls-key", s.root + "/server.key")
    try s.addToSystemTrust(s.root + "/ca.pem")
    let ours = try await startAndShowOne().privateDirty
    let theirs = try peer.privateDirty
    return [
      Figure(
        name: "Idle private dirty memory with a full log, HTTPS", ours: ours.mebibytes,
        peer: theirs.mebibytes,
        target: "1/4 of ntfy's", isMet: ours <= theirs / 4)
    ]
  }

  /// Flat is taken to mean no more descriptors, and at most a quarter of a MiB more.
  func endurance() async throws -> [Figure] {
    var polls = 0
    try s.serveHere { request, _ in
      if request.url.segments.first == "aps" { polls += 1 }
      return nil
    }
    let agent = try await s.setUp(notes)

    func growth(
      _ name: String, warmUp: @MainLoop () async throws -> Void,
      _ body: @MainLoop () async throws -> Void
    )
      async throws -> Figure
    {
      try await warmUp()
      let before = (memory: try await restingMemory(of: agent), files: agent.descriptors)
      try await body()
      let after = (memory: try await restingMemory(of: agent), files: agent.descriptors)
      return Figure(
        name: "Memory and descriptors over " + name,
        ours:
          "\(before.memory.text(places: 2)) to \(after.memory.mebibytes); \(before.files) to \(after.files)",
        target: "flat", isMet: after.memory - before.memory <= 0.25 && after.files <= before.files)
    }
    func change(_ numbers: Range<Int>) async throws {
      for start in stride(from: numbers.lowerBound, to: numbers.upperBound, by: 10_000) {
        try await save(start..<start + 10_000)
        try await waitForUnread(start + 10_000)
      }
    }
    /// Each poll is given up after its idle timeout, and is followed by a catch-up.
    func reconnect(times: Int) async throws {
      let goal = polls + times
      try s.configure(account: "idle-timeout = 100ms", notes)
      try await until("\(times) reconnects", within: .seconds(600)) { polls >= goal }
      try s.configure(notes)
    }
    return [
      try await growth(
        "100,000 changes", warmUp: { try await change(0..<10_000) },
        { try await change(10_000..<110_000) }),
      try await growth(
        "1,000 reconnects", warmUp: { try await reconnect(times: 50) },
        { try await reconnect(times: 1000) }),
    ]
  }

  /// One agent in each language shows a banner with a default title.
  func idleInGerman() async throws -> [Figure] {
    var memory: [Double] = []
    for (locale, title) in [("en_US", "New Note"), ("de_DE", "Neu: Note")] {
      try await s.speak(locale)
      try await s.execute(["sync"])
      let agent = try await s.setUp("[subscription notes]\nzone = Zone\nrecord-type = Note\n")
      let titles = try s.start(["dbus-monitor", "member=Notify"])
      try await until("the bus monitor") { titles.output.contains("NameLost") }
      try await save(0..<1)
      try await until("the banner \(title)") { titles.output.contains(title) }
      memory.append(try await restingMemory(of: agent))
      try await s.ckbell("read")
      try await agent.stop()
    }
    return [
      Figure(
        name: "Idle private dirty memory in English and in German",
        ours: "\(memory[0].mebibytes); \(memory[1].mebibytes)",
        target: "0.1 MiB more", isMet: memory[1] - memory[0] <= 0.1)
    ]
  }

  /// The log's ring is full by the end.
  private func startAndShowOne() async throws -> Program {
    let agent = try await s.setUp(notes)
    _ = try await timeOfBanner { try await save(0..<1) }
    while try await s.events().count < 500 {
      for _ in 0..<20 { try await s.ckbell("refresh") }
    }
    _ = try await restingMemory(of: agent)
    return agent
  }

  /// Waits until the agent has not run for 20 s, by when GLib's spare threads have ended too.
  private func restingMemory(of agent: Program) async throws -> Double {
    try await until("the agent to rest", within: .seconds(300)) {
      let before = try agent.contextSwitches
      await pause(.seconds(20))
      return try agent.contextSwitches == before
    }
    return try agent.privateDirty
  }
}
