import AgentAPI
import Configuration
import Platform
import WindowModel

/// Opens the one window of an agent, or hands the request to the process that has it.
@MainLoop
enum Launch {
  private static let usage = """
    Usage: ckbell-inbox [--config FILE] [--item ID [--action NAME]] [--summary ID] [--agent BUS-NAME]
    Opens ckbell's window, or raises it.
    """
  private static let introspection = """
    <node><interface name="\(WindowRequest.interface)">
      <method name="Show"><arg name="options" type="a{sv}"/></method>
    </interface></node>
    """

  static func main(_ arguments: [String]) async {
    let options: ParsedOptions
    do {
      options = try ParsedOptions(
        arguments, flags: ["help"], values: ["config", "agent", "item", "summary", "action"])
    } catch {
      refuseArguments("\(error)")
    }
    if let operand = options.operands.first { refuseArguments("Unexpected argument \(operand)") }
    if options.values["action"] != nil, options.values["item"] == nil {
      refuseArguments("--action needs the --item to act on")
    }
    if options.flags.contains("help") {
      Terminal().print(usage)
      Host.exit(0)
    }
    do { try await open(options.values.compactMapValues(\.last)) } catch {
      Terminal().printError("ckbell-inbox: \(error)")
      Host.exit(1)
    }
  }

  private static func refuseArguments(_ reason: String) -> Never {
    Terminal().printError("ckbell-inbox: \(reason)\n\(usage)")
    Host.exit(2)
  }

  /// A demo's drafts stay in its own folder, and go with it.
  private static func locations(of agent: AgentClient, configuration: String?) async -> Locations {
    var locations = Locations.standard
    locations.configuration = configuration.map { Files.absolute($0) } ?? locations.configuration
    guard agent.object.name.hasPrefix(AgentClient.demoPrefix),
      let path = try? await agent.status().configuration
    else { return locations }
    let home = Files.parent(of: path)
    return Locations(
      configuration: path, state: home + "/state", cache: home + "/cache",
      busName: agent.object.name)
  }

  private static func open(_ options: [String: String]) async throws {
    var request = WindowRequest(
      item: options["item"], summary: options["summary"], action: options["action"],
      activationToken: Host.takeVariable(WindowRequest.tokenVariable)
        ?? Host.variable("XDG_ACTIVATION_TOKEN"))
    let bus = try Bus.session()
    let agentName = options["agent"] ?? Locations.applicationID
    let object = WindowRequest.window(ofAgent: agentName)
    try Toolkit.start(styleSheet: PackageResources.style_css)
    let agent = AgentClient(bus: bus, name: agentName)
    let window = MainWindow(
      agent: agent, locations: await locations(of: agent, configuration: options["config"]))
    try bus.export(introspection: introspection, at: object.path) { call in
      await window.show(WindowRequest(call[0]))
      return []
    }
    guard try await bus.claim(object.name) else {
      try await request.send(to: object, on: bus)
      Host.exit(0)
    }
    bus.onClose { Host.exit(0) }
    Host.onTermination { window.quit(mayReturn: false) }
    // GTK has taken the first token from the environment, and a token works once.
    request.activationToken = nil
    await window.start(with: request)
    Toolkit.finishStart()
  }
}
