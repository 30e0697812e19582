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
    report(autostart())
    if let settings { handlers(settings).forEach(report) }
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

  private func agent() async -> Finding {
    await AgentClient.find(locations) == nil
      ? .warning(.agent, "the agent is not running", remedy: "Run: ckbell install --now")
      : .ok(.agent, "running")
  }

  private func autostart() -> Finding {
    let remedy = "Run: ckbell install"
    guard let path = Installation.autostartEntry, locations.desktopEntry != nil else {
      return .warning(.autostart, "ckbell starts neither at login nor on a click", remedy: remedy)
    }
    guard let isEnabled = Applications.isEnabled(entryAt: path) else {
      return .failed(.autostart, "\(path) starts a program that is not there", remedy: remedy)
    }
    return isEnabled
      ? .ok(.autostart, path) : .warning(.autostart, "\(path) is switched off", remedy: remedy)
  }

  private func handlers(_ settings: Settings) -> [Finding] {
    let shown = settings.subscriptions.filter { !$0.isSilent }.map {
      $0.handler ?? settings.agent.handler
    }
    let clicks = shown + (settings.subscriptions.isEmpty ? [settings.agent.handler] : [])
    let all =
      clicks.compactMap(\.self) + settings.subscriptions.compactMap(\.onChange).map(Handler.command)
    let findings = all.map { handler -> Finding in
      switch handler {
      case .command(let command):
        return Host.program(named: command.program).map { .ok(.handler, $0) }
          ?? .failed(
            .handler, "\(command.program) is not an executable program",
            remedy: "Install it, or give its full path.")
      case .url(let template):
        let scheme = template.url(.init(record: nil, variables: [:])).prefix { $0 != ":" }
          .lowercased()
        return Applications.handler(
          of: scheme == "file" ? "text/html" : "x-scheme-handler/" + scheme
        ).map { .ok(.handler, $0.id) }
          ?? .failed(
            .handler, "no application opens \(scheme): links",
            remedy: "Choose one in the desktop's default applications.")
      }
    }
    return findings.grouped(by: \.detail).map(\.members[0])
      + (clicks.contains(nil) ? [browser()] : [])
  }

  private func browser() -> Finding {
    guard let browser = Applications.handler(of: "text/html") else {
      return .warning(
        .browser, "no application is the default for web pages",
        remedy: "Install a browser, or set handler.")
    }
    guard
      ["flatpak run", "/snap/", "snap run", "firejail"].contains(where: {
        browser.command.contains($0)
      })
    else {
      return .ok(.browser, browser.id)
    }
    return .warning(
      .browser,
      "\(browser.id) runs in a sandbox, which may keep it from reading the record page in \(locations.cache)",
      remedy:
        "Grant it that folder (for a Flatpak: flatpak override --user --filesystem=xdg-cache/ckbell:ro APP), or set handler."
    )
  }
}
