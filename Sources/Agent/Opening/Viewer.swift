import AgentAPI
import Configuration
import Desktop
import Diagnostics
import Platform

/// Shows things in the window, `ckbell-inbox`, where the settings choose it over the browser.
@MainLoop
package struct Viewer {
  private let locations: Locations

  package init(locations: Locations) { self.locations = locations }

  private var program: String? {
    let beside = Files.parent(of: Host.executable) + "/" + WindowRequest.program
    return Files.exists(beside) ? beside : Host.program(named: WindowRequest.program)
  }

  /// Returns whether the window has taken the request. If not, the browser has to do.
  package func show(_ request: WindowRequest, choice: AgentSettings.Viewer = .auto) async -> Bool {
    let fromEnvironment = Host.variable("CKBELL_VIEWER").flatMap(AgentSettings.Viewer.init)
    let choice = choice == .auto ? fromEnvironment ?? .auto : choice
    guard choice != .browser else { return false }
    do {
      let bus = try Bus.session()
      let window = WindowRequest.window(ofAgent: locations.busName)
      // A window that is just closing is as good as none.
      if (try? await request.send(to: window, on: bus)) != nil { return true }
      let hasDisplay = (Host.variable("WAYLAND_DISPLAY") ?? Host.variable("DISPLAY")) != nil
      if choice == .auto, program == nil || !hasDisplay { return false }
      try await start(with: request, as: window.name, on: bus)
      return true
    } catch {
      Log.warning("the window did not open: \(error)")
      return false
    }
  }

  private func start(with request: WindowRequest, as name: String, on bus: Bus) async throws {
    guard let program else { throw AgentFault.windowNotInstalled }
    var environment = HandlerInput.environment(activationToken: request.activationToken)
    environment[WindowRequest.tokenVariable] = request.activationToken
    let process = try Subprocess(
      [program, "--config=" + locations.configuration, "--agent=" + locations.busName]
        + request.arguments, environment: environment)
    process.moveToScope()
    let clock = SystemClock()
    try await clock.launching {
      while process.isRunning, await bus.owner(of: name) == nil {
        await clock.sleep(for: .milliseconds(20))
      }
      guard !process.isRunning, case let outcome = try await process.wait(), outcome != .exited(0)
      else { return }
      throw AgentFault.programFailed(WindowRequest.program, outcome)
    }
  }
}
