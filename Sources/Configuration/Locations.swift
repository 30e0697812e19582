import Platform

/// Where one ckbell keeps its files, and its name on the bus.
package struct Locations: Sendable {
  /// The bus name, and the name of the desktop entry and the icon.
  package static let applicationID: String = "org.ckbell.Agent"

  /// The user's own.
  package static var standard: Locations {
    let directory = StateDirectory(base: Host.stateHome + "/ckbell")
    let guest = directory.guest
    var locations = Locations(
      configuration: Host.configHome + "/ckbell/config.ini",
      state: directory.base + (guest.map { "/computers/" + $0 } ?? ""),
      cache: Host.cacheHome + "/ckbell", busName: applicationID)
    locations.guestComputer = guest
    return locations
  }

  package var configuration: String
  package let state: String
  package let cache: String
  package let busName: String
  /// This computer's id, if it shares its home with one that ran ckbell first.
  package private(set) var guestComputer: String?

  package init(configuration: String, state: String, cache: String, busName: String) {
    self.configuration = configuration
    self.state = state
    self.cache = cache
    self.busName = busName
  }

  package var store: String { state + "/inbox.sqlite" }

  /// The folder of what the user has typed for an account's records, and not sent yet.
  package func drafts(of account: String) -> String { "\(state)/drafts/\(fingerprint(account))" }

  /// Creates the state directory as this computer's.
  package func makeState() throws {
    try Files.makeDirectory(state)
    StateDirectory(base: state).claim()
  }

  /// The desktop entry, through which a click can start the agent.
  package var desktopEntry: String? {
    Host.dataDirectories.map { "\($0)/applications/\(busName).desktop" }.first(where: Files.exists)
  }
}
