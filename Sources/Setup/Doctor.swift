import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Diagnostics
import Packaging
import Platform
import Vocabulary

/// Checks every link of the chain from the server to the handler.
@MainLoop
package struct Doctor {
  /// A shorter `on-change` queue is an ordinary burst.
  private static let longQueue = 20

  private let locations: Locations

  package init(locations: Locations) { self.locations = locations }

  package func examine(_ report: (Finding) -> Void) async {
    report(.ok(.release, "ckbell " + version))
    var settings: Settings?
    do {
      let read = try Settings(contentsOf: locations.configuration)
      settings = read
      EventLog.current.mask.add(wordsOf: read)
      report(configuration(read))
      for problem in read.turnedOff {
        report(
          .failed(.configuration, "\(problem)", remedy: "It is turned off until you correct it."))
      }
      for problem in read.strayActions {
        report(.warning(.configuration, "\(problem)", remedy: "Correct the name, or take it out."))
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
    report(StoreExamination(locations: locations).finding())
    await onChangeQueues().forEach(report)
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
      let silence = daemon.playsSound ? nil : SoundPlayer.problem.map { ", without sound: \($0)" }
      return .ok(.daemon, "\(daemon.name) \(daemon.version)\(silence ?? "")")
    } catch {
      return .failed(
        .daemon, "no notification daemon answers: \(error)",
        remedy: "Run this in your desktop session, or restart the daemon.")
    }
  }

  /// Warns of each queue that is failing or long.
  private func onChangeQueues() async -> [Finding] {
    let status = try? await AgentClient.find(locations)?.status()
    return (status?.subscriptions ?? []).compactMap { subscription in
      guard let backlog = subscription.onChange else { return nil }
      let name = subscription.name
      let failures = backlog.failures
      let parked = backlog.parked
      let queued = backlog.due
      if failures > 0 || parked > 0 {
        let state = parked > 0 ? "has given up on \(parked) of its items" : "keeps failing"
        return .warning(
          .agent, "\(name): on-change \(state)",
          remedy: "The agent's log says why. Mend the command, and run: ckbell retry")
      }
      guard queued >= Self.longQueue else { return nil }
      return .warning(
        .agent, "\(name): \(queued) items wait for on-change",
        remedy: "Nothing is lost. If ckbell status shows no progress, make the command faster.")
    }
  }

  private func agent() async -> Finding {
    guard let client = await AgentClient.find(locations) else {
      return .warning(.agent, "the agent is not running", remedy: "Run: ckbell install --now")
    }
    do { try await client.checkRevision() } catch AgentError.older {
      return .failed(
        .agent, "an agent of an older release is still running",
        remedy: "Run: ckbell quit && ckbell start")
    } catch {
      return .failed(
        .agent, "the agent does not answer: \(error)", remedy: "Run: ckbell quit && ckbell start")
    }
    if let path = try? await client.status().configuration,
      Files.followingLinks(path) != Files.followingLinks(locations.configuration)
    {
      return .warning(
        .agent, "the agent follows another file, \(path)",
        remedy: "Run: ckbell quit && ckbell run --config \(locations.configuration)")
    }
    return locations.guestComputer == nil
      ? .ok(.agent, "running")
      : .ok(.agent, "running in \(locations.state), since another computer used this home first")
  }
}
