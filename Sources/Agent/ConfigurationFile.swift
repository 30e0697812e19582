import Configuration
import Diagnostics
import Platform
import Rendering

/// Follows the edits to the configuration. A broken file leaves the last good settings in force.
@MainLoop
final class ConfigurationFile {
  private let onChange: (Settings) -> Void
  /// What is wrong with the file as it is now.
  private(set) var problem: String?

  private let path: String
  private let notices: Notices
  private let clock: any Timekeeper
  private var settings: Settings
  private var isWatching = false
  private var monitors: [Registration] = []

  init(
    path: String, settings: Settings, notices: Notices, clock: any Timekeeper,
    onChange: @escaping (Settings) -> Void
  ) {
    self.onChange = onChange
    self.path = path
    self.settings = settings
    self.notices = notices
    self.clock = clock
  }

  /// Tells the user of a mistake, and then throws it.
  func reload() throws {
    let edited: Settings
    do {
      edited = try Settings(contentsOf: path)
    } catch {
      if problem != "\(error)" {
        Log.error("keeping the running configuration: \(error)")
        notices.clear("configuration")
        notices.raise("configuration", localized("The configuration has a mistake"), "\(error)")
      }
      problem = "\(error)"
      throw error
    }
    defer { tellWhatIsTurnedOff() }
    guard edited != settings else { return }
    Log.info("the configuration has changed")
    settings = edited
    onChange(edited)
    if isWatching { startWatching() }
  }

  private func tellWhatIsTurnedOff() {
    let text = settings.turnedOff.map(\.description).joined(separator: "\n").nonEmpty
    guard text != problem else { return }
    problem = text
    notices.clear("configuration")
    guard let text else { return }
    Log.error("turned off: \(text)")
    notices.raise("configuration", localized("Part of the configuration is turned off"), text)
  }

  /// The schema files are read with the configuration, so they are watched with it.
  func startWatching() {
    stopWatching()
    isWatching = true
    tellWhatIsTurnedOff()
    // An editor saves in several steps.
    let changed = clock.debounced(by: .milliseconds(100)) { [weak self] in try? self?.reload() }
    let schemas = settings.accounts.compactMap(\.cloudKit?.schema)
    monitors = Set([path, Files.followingLinks(path)] + schemas).compactMap { path in
      do {
        return try Files.watch(path, changed)
      } catch {
        Log.warning("edits to \(path) will need a restart: \(error)")
        return nil
      }
    }
  }

  func stopWatching() {
    for monitor in monitors { monitor.cancel() }
    monitors = []
    isWatching = false
  }
}
