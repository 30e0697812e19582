import Platform

/// Where one ckbell keeps its files, and its name on the bus.
package struct Locations: Sendable {
  /// The bus name, and the name of the desktop entry and the icon.
  package static let applicationID: String = "org.ckbell.Agent"

  /// The user's own.
  package static var standard: Locations {
    Locations(
      configuration: Host.configHome + "/ckbell/config.ini", state: Host.stateHome + "/ckbell",
      cache: Host.cacheHome + "/ckbell", busName: applicationID)
  }

  package var configuration: String
  package let state: String
  package let cache: String
  package let busName: String

  package init(configuration: String, state: String, cache: String, busName: String) {
    self.configuration = configuration
    self.state = state
    self.cache = cache
    self.busName = busName
  }

  package var store: String { state + "/inbox.sqlite" }

  /// The desktop entry, through which a click can start the agent.
  package var desktopEntry: String? {
    Host.dataDirectories.map { "\($0)/applications/\(busName).desktop" }.first(where: Files.exists)
  }
}
