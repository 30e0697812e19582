import AgentAPI
import CloudKitModel
import Configuration
import Platform

/// Checks what a click or a change runs, with the agent's environment, which need not be the
/// terminal's.
@MainLoop
struct ClickExamination {
  private let locations: Locations
  /// The running agent's variables, else those that systemd would give it; `nil` if neither is known.
  private var environment: [String: String]?

  init(locations: Locations) async {
    self.locations = locations
    if let process = try? await AgentClient.find(locations)?.processID() {
      environment = Host.environment(ofProcess: process)
    } else if let bus = try? Bus.session(), await bus.canStart(locations.busName) {
      environment = await ServiceManager.environment(on: bus)
    }
  }

  func findings(for settings: Settings) async -> [Finding] {
    let shown = settings.subscriptions.filter { !$0.isSilent }.map {
      $0.handler ?? settings.agent.handler
    }
    // A `nil` opens the record page. With no subscription, the app's own alerts are clicked.
    let clicks = shown + (settings.subscriptions.isEmpty ? [settings.agent.handler] : [])
    let all =
      clicks.compactMap(\.self) + settings.subscriptions.compactMap(\.onChange).map(Handler.command)
    var findings = all.map(finding).grouped(by: \.detail).map(\.members[0])
    if clicks.contains(nil) { findings.append(await browser()) }
    if !clicks.isEmpty, let display = missingDisplay() { findings.append(display) }
    return findings
  }

  private func finding(for handler: Handler) -> Finding {
    switch handler {
    case .command(let command): return finding(forProgram: command.program)
    case .url(let template):
      let scheme = template.url(.init(record: nil, variables: [:])).prefix { $0 != ":" }
        .lowercased()
      return Application(defaultFor: scheme == "file" ? "text/html" : "x-scheme-handler/" + scheme)
        .map { .ok(.handler, $0.id) }
        ?? .failed(
          .handler, "no application opens \(scheme): links",
          remedy: "Choose one in the desktop's default applications.")
    }
  }

  private func finding(forProgram name: String) -> Finding {
    let searchPath = environment?["PATH"] ?? Host.variable("PATH") ?? ""
    let candidates =
      name.contains("/") ? [name] : searchPath.split(separator: ":").map { "\($0)/\(name)" }
    if let path = candidates.compactMap(Host.program(named:)).first { return .ok(.handler, path) }
    guard let here = Host.program(named: name) else {
      return .failed(
        .handler, "\(name) is not an executable program",
        remedy: "Install it, or give its full path.")
    }
    return .failed(
      .handler, "\(name) is on this terminal's PATH, but not on the agent's (\(searchPath))",
      remedy: "Give its full path: \(here)")
  }

  private func missingDisplay() -> Finding? {
    let names = ["WAYLAND_DISPLAY", "DISPLAY"].filter { Host.variable($0) != nil }
    guard let environment, !names.isEmpty else { return nil }
    let agentHasDisplay = ["WAYLAND_DISPLAY", "DISPLAY"].contains {
      environment[$0]?.isEmpty == false
    }
    guard !agentHasDisplay else { return nil }
    return .failed(
      .agent, "the agent has no display, so a click can open no window",
      remedy:
        "Run this now, and at login before ckbell starts: dbus-update-activation-environment --systemd \(names.joined(separator: " ")). Then: ckbell quit; ckbell start"
    )
  }

  private func browser() async -> Finding {
    guard let browser = Application(defaultFor: "text/html") else {
      return .warning(
        .browser, "no application is the default for web pages",
        remedy: "Install a browser, or set handler.")
    }
    if browser.sandboxID != nil {
      return await (try? Bus.session())?.canStart(DocumentPortal.object.name) == true
        ? .ok(.browser, "\(browser.id), through the document portal")
        : .failed(
          .browser, "\(browser.id) runs in a sandbox, and this session has no document portal",
          remedy: "Install xdg-desktop-portal, or set handler.")
    }
    let sandboxes = ["flatpak run", "/snap/", "snap run", "firejail"]
    guard sandboxes.contains(where: { browser.command.contains($0) }) else {
      return .ok(.browser, browser.id)
    }
    return .warning(
      .browser,
      "\(browser.id) runs in a sandbox that its entry does not name, which may keep it from reading the record page in \(locations.cache)",
      remedy:
        "Make the Snap's or Flatpak's own entry the default, grant it that folder, or set handler."
    )
  }
}
