import Configuration
import Platform

/// What the commands run in: the user's session, or a test's.
@MainLoop
package struct CommandEnvironment {
  let console: any Console
  let locations: Locations
  let bus: @MainLoop () throws -> Bus

  package init(
    console: any Console, locations: Locations, bus: @escaping @MainLoop () throws -> Bus
  ) {
    self.console = console
    self.locations = locations
    self.bus = bus
  }

  package static var session: CommandEnvironment {
    CommandEnvironment(console: Terminal(), locations: .standard, bus: { try Bus.session() })
  }
}
