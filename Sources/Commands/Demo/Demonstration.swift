import Agent
import AgentAPI
import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Desktop
import Diagnostics
import Inbox
import LocalServer
import Platform

/// The whole product against an embedded server, in a directory and under a bus name of its own.
@MainLoop
final class Demonstration: AgentObserver {
  let directory: String
  let clock = SystemClock()
  private let busName = AgentClient.demoPrefix + "d" + Inbox.randomID()
  private(set) var items: [Item] = []
  private(set) var opened: [String: String] = [:]

  init(directory: String) { self.directory = directory }

  func perform() async throws {
    let bus = try Bus.session()
    guard try await NotificationDaemon(on: bus, timeout: .seconds(10)) != nil else {
      throw DemoFault.noDaemon
    }
    let cloud = try LocalCloud()
    let server = try HTTPServer(port: 0) { await cloud.respond(to: $0) }
    defer { server.stop() }
    let home = "\(directory)/\(Inbox.randomID())"
    let launch = Launch(
      locations: Locations(
        configuration: home + "/config.ini", state: home + "/state", cache: home + "/cache",
        busName: busName))
    let phone = try await prepare(launch.locations, server: server.address)
    var stories: Task<(any Error)?, Never>?
    try await launch.perform(observer: self) { agent in
      stories = spawn {
        defer { agent.stop() }
        do { try await self.play(with: agent, phone: phone) } catch { return error }
        return nil
      }
    }
    stories?.cancel()
    if let error = await stories?.value, !(error is CancellationError) { throw error }
  }

  func added(_ item: Item) { items.append(item) }

  func answered(_ answer: ClickAnswer) {
    switch answer {
    case .opened(let item, let name), .acted(let item, let name): opened[item.id] = name
    case .openedSummary: break
    }
  }

  /// Returns the app on another device, which writes the records.
  private func prepare(_ locations: Locations, server: WebAddress) async throws -> Container {
    let text = Self.configuration(server: server, applied: appliedSettingsPath)
    try Files.write(Array(text.utf8), to: locations.configuration)
    try Files.remove(appliedSettingsPath)
    let account = try Settings(contentsOf: locations.configuration).account(named: nil)
    try await SecretStore(account: account, storage: .file, locations: locations).write("demo")
    let phone = try Container(account: account, user: TransientWebToken("demo"))
    try await phone.database(.private).createZone(Self.houseZone)
    try await save(
      Record(name: "settings", type: "Settings", fields: ["theme": .string("light")]),
      to: phone.database(.private))
    return phone
  }

  private func play(with agent: RunningAgent, phone: Container) async throws {
    try await until("the agent to connect") {
      try agent.status().accounts.first?.state == .connected
    }
    Terminal().print(
      "The agent holds its connection to a stand-in for CloudKit at \(phone.server).")
    try await newHouse(in: phone.database(.private))
    try await newWhistle(in: phone.database(.public))
    try await newArtwork(in: phone.database(.public))
    try await changedSettings(in: phone.database(.private))
    Terminal().print("\nWhat ckbell log says of the first of these:")
    let events = EventLog.current.events(hiding: .secrets).drop {
      if case .push = $0.kind { false } else { true }
    }
    for event in events.prefix(6) { Terminal().print("   " + event.line) }
    Terminal().print("\nThat was ckbell. To set it up for a container of yours, run: ckbell init")
    await waitForWindowToClose()
  }

  /// The window can show the records only while their agent runs.
  private func waitForWindowToClose() async {
    guard let bus = try? Bus.session() else { return }
    let name = WindowRequest.window(ofAgent: busName).name
    let closed = Wakeup()
    let watch = bus.watchOwner(of: name) { if $0 == nil { closed.ring() } }
    defer { watch.cancel() }
    guard await bus.owner(of: name) != nil else { return }
    Terminal().print("Look around in the window, and close it to end the demo.")
    await closed.wait()
  }

  var appliedSettingsPath: String { directory + "/applied-settings.json" }

  func save(_ record: Record, to database: CloudDatabase, in zone: ZoneID = .default) async throws {
    _ = try await database.modify([RecordOperation(.forceUpdate, record)], in: zone).map {
      try $0.get()
    }
  }

  /// Waits for a click on the banner of the record called `name`.
  func click(on name: String) async throws {
    let opened = try await click(on: name, instruction: "Click")
    Terminal().print("   Opened \(opened)")
  }

  /// Waits for a button on that banner. On a desktop that draws none, a click on the banner will do.
  func press(_ label: String, on name: String) async throws {
    _ = try await click(on: name, instruction: "Press \(label) on")
  }

  /// Returns what the click opened or ran.
  private func click(on name: String, instruction: String) async throws -> String {
    try await until("the banner") { items.contains { $0.address?.name == name } }
    guard let item = items.first(where: { $0.address?.name == name }) else { return "" }
    Terminal().print("   \(instruction) the banner “\(item.title)”.")
    try await until("a click", limit: .seconds(120)) { opened[item.id] != nil }
    return opened[item.id] ?? ""
  }

  func until(_ what: String, limit: Duration = .seconds(20), _ isDone: () throws -> Bool)
    async throws
  {
    let deadline = clock.uptime + limit
    while try !isDone() {
      guard clock.uptime < deadline else {
        throw DemoFault.gaveUp(waitingFor: what, after: limit)
      }
      await clock.sleep(for: .milliseconds(50))
      try Task.checkCancellation()
    }
  }
}
