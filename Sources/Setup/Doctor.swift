import Agent
import CloudKitModel
import Configuration
import Desktop
import Platform

/// Checks every link of the chain from the server to the handler.
@MainLoop
package struct Doctor {
  private let locations: Locations

  package init(locations: Locations) { self.locations = locations }

  package func examine(_ report: (Finding) -> Void) async {
    var settings: Settings?
    do {
      let read = try Settings(contentsOf: locations.configuration)
      settings = read
      report(configuration(read))
      for problem in read.strayActions {
        report(.warning(.configuration, problem, remedy: "Correct the name, or take it out."))
      }
      for account in read.accounts {
        var examination = AccountExamination(account: account, settings: read, locations: locations)
        await examination.checkAll()
        examination.findings.forEach(report)
      }
    } catch {
      report(
        .failed(.configuration, "\(error)", remedy: "man 5 ckbell describes the file."))
    }
    report(await daemon())
    report(await agent())
    await failingOnChangeCommands().forEach(report)
    report(await StartExamination(locations: locations).finding())
    if let settings {
      await ClickExamination(locations: locations).findings(for: settings).forEach(report)
    }
  }

  private func configuration(_ settings: Settings) -> Finding {
    let path = locations.configuration
    let holdsToken = settings.accounts.contains {
      if case .apiToken = $0.cloudKit?.credential { true } else { false }
    }
    guard holdsToken, let status = Files.status(of: path), status.permissions & 0o077 != 0 else {
      return .ok(.configuration, path)
    }
    return .warning(
      .configuration, "\(path) holds an API token, and others can read it",
      remedy: "Run: chmod 600 \(path)")
  }

  private func daemon() async -> Finding {
    do {
      guard let daemon = try await NotificationDaemon(on: Bus.session(), timeout: .seconds(3))
      else {
        return .failed(
          .daemon, "this session has no notification daemon",
          remedy: "Start one, such as dunst. Items wait until then.")
      }
      guard daemon.capabilities.contains("actions") else {
        return .warning(
          .daemon, "\(daemon.name) reports no clicks",
          remedy: "Open items with ckbell open, or use another daemon.")
      }
      return .ok(.daemon, "\(daemon.name) \(daemon.version)")
    } catch {
      return .failed(
        .daemon, "no notification daemon answers: \(error)",
        remedy: "Run this in your desktop session, or restart the daemon.")
    }
  }

  private func failingOnChangeCommands() async -> [Finding] {
    let status = try? await AgentClient.find(locations)?.call("Status")
    let subscriptions = (status?["accounts"].elements ?? []).flatMap {
      $0["subscriptions"].elements
    }
    return subscriptions.compactMap { subscription in
      let failures = subscription["onChange"]["failures"].integer ?? 0
      let parked = subscription["onChange"]["parked"].integer ?? 0
      guard failures > 0 || parked > 0 else { return nil }
      let state = parked > 0 ? "has given up on \(parked) of its items" : "keeps failing"
      return .warning(
        .agent, "\(subscription["name"].string ?? ""): on-change \(state)",
        remedy: "The agent's log says why. Mend the command, and run: ckbell retry")
    }
  }

  private func agent() async -> Finding {
    guard await AgentClient.find(locations) != nil else {
      return .warning(.agent, "the agent is not running", remedy: "Run: ckbell install --now")
    }
    return locations.guestComputer == nil
      ? .ok(.agent, "running")
      : .ok(.agent, "running in \(locations.state), since another computer used this home first")
  }
}
