import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Diagnostics
import Packaging
import Platform

/// One text to paste into a bug report. It holds no secret, and nothing that a user or a record says.
@MainLoop
package struct Report {
  private let locations: Locations

  package init(locations: Locations) { self.locations = locations }

  package func text(with findings: [Finding]) async -> String {
    let settings = settingsLines()
    let sections = [
      ("Release", ["ckbell " + version, Host.operatingSystem]), ("Libraries", Host.libraries),
      ("Desktop", await desktopLines()), ("Settings", settings),
      ("Findings", findings.flatMap(lines(for:))), ("Log", await logLines()),
    ]
    let text = sections.map { title, lines in
      (["## " + title] + lines.map(\.printableLine)).joined(separator: "\n")
    }
    .joined(separator: "\n\n")
    // The home folder is named after its user.
    return Host.home.count > 1 ? text.replacing(Host.home, with: "~") : text
  }

  private var mask: Mask { EventLog.current.mask }

  private func desktopLines() async -> [String] {
    let variables = ["XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE", "LANG"].map {
      "\($0)=\(Host.variable($0) ?? "")"
    }
    guard let daemon = try? await NotificationDaemon(on: Bus.session(), timeout: .seconds(3)) else {
      return variables + ["no notification daemon"]
    }
    return variables + [
      "\(daemon.name) \(daemon.version): \(daemon.capabilities.sorted().joined(separator: " "))"
    ]
  }

  private func settingsLines() -> [String] {
    guard let document = try? INIDocument(contentsOf: locations.configuration) else {
      return ["The file cannot be read. The findings say why."]
    }
    return document.masked(by: &EventLog.current.mask)
  }

  private func lines(for finding: Finding) -> [String] {
    finding.lines.map { mask.apply(toProse: $0, hiding: .contents) }
  }

  private func logLines() async -> [String] {
    let own = EventLog.current.events(hiding: .contents).map(\.line)
    guard let agent = await AgentClient.find(locations) else {
      return ["The agent is not running."] + own
    }
    do {
      return try await agent.log(LogQuery(isMasked: true)).events.map(\.line) + [
        "And of this command:"
      ] + own
    } catch {
      return ["The agent gave no log: \(error)"] + own
    }
  }
}
