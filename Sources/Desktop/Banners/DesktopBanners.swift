import Configuration
import Diagnostics
import Inbox
import Platform

/// The session's own screen: GNOME Shell's interface for a banner that must outlive the agent
/// there, and libnotify for every other.
@MainLoop
package final class DesktopBanners: BannerBackend {
  private let onEvent: (BannerEvent) -> Void
  package var preference: AgentSettings.Backend = .auto

  private let bus: Bus
  private let locations: Locations
  private let freedesktop: FreedesktopNotifications
  private let shell: ShellNotifications
  /// `nil` until the bus has been asked.
  private var hasShell: Bool?
  private var hasReportedSilence = false

  package init(bus: Bus, locations: Locations, onEvent: @escaping (BannerEvent) -> Void) {
    self.onEvent = onEvent
    self.bus = bus
    self.locations = locations
    freedesktop = FreedesktopNotifications(bus: bus, locations: locations, onEvent: onEvent)
    shell = ShellNotifications(bus: bus, applicationID: locations.busName)

    _ = bus.watchOwner(of: ShellNotifications.object.name) { [weak self] owner in
      self?.hasShell = owner != nil
      self?.onEvent(.screenChanged)
    }
  }

  /// Asks now whether the daemon answers, so that ``connect()`` need not wait for that.
  package func expectBanner() { freedesktop.probe() }

  package func connect() async throws -> ScreenAbilities? {
    guard let daemon = try await freedesktop.connect() else { return nil }
    if hasShell == nil { hasShell = await bus.owner(of: ShellNotifications.object.name) != nil }
    return ScreenAbilities(redrawsInPlace: hasShell == false, rearmsUnseen: daemon.isPlasma)
  }

  package func show(
    _ wanted: Banner, key: String, replacing old: BannerHandle?, as appearance: Appearance
  ) async throws -> BannerHandle {
    var banner = wanted
    // GNOME pops up every replacement, except one of low urgency.
    if hasShell == true, appearance == .inPlace { banner.urgency = .low }
    let handle: BannerHandle
    if try await showInShell(banner, key: key) {
      handle = ShellNotifications.handle
      play(banner.sound)
    } else {
      guard let daemon = freedesktop.daemon else {
        throw BannerFault.daemonGone
      }
      handle = try await freedesktop.show(banner, replacing: old, as: appearance, on: daemon)
      if !daemon.playsSound { play(banner.sound) }
    }
    if let old, old != handle { close(key: key, handle: old) }
    return handle
  }

  package func close(key: String, handle: BannerHandle) {
    // A banner that is gone needs no closing.
    spawn { [self] in
      try? await handle == ShellNotifications.handle
        ? shell.remove(key: key) : freedesktop.close(handle)
    }
  }

  package func fate(of handle: BannerHandle) -> BannerFate {
    if handle == ShellNotifications.handle { return .outlivesAgent }
    return freedesktop.isOfCurrentDaemon(handle) ? .boundToSender : .gone
  }

  /// Plays a sound that no daemon plays, unless the user wants quiet.
  package func play(_ sound: Sound) {
    guard sound != .off else { return }
    spawn { [self] in
      let doNotDisturb = DoNotDisturb(bus: bus, applicationID: locations.busName)
      guard await !doNotDisturb.isOn(for: freedesktop.daemon) else { return }
      do {
        try await SoundPlayer.play(sound)
      } catch {
        if !hasReportedSilence { Log.warning("no sound was played: \(error)") }
        hasReportedSilence = true
      }
    }
  }

  /// Tells docks and task managers the number to draw on the launcher.
  package func setBadge(_ count: Int) {
    let object = BusObject(locations.busName, interface: "com.canonical.Unity.LauncherEntry")
    let properties: [String: Variant] = [
      "count": .int64(Int64(count)), "count-visible": .bool(count > 0),
    ]
    bus.emit(
      "Update", from: object,
      [.string("application://\(locations.busName).desktop"), .dictionary(properties)])
  }

  /// Returns whether the shell took it.
  private func showInShell(_ banner: Banner, key: String) async throws -> Bool {
    guard hasShell == true, preference == .auto, banner.survivesAgent, locations.desktopEntry != nil
    else { return false }
    do {
      try await shell.add(banner, key: key)
      return true
    } catch let error as BusError where error.name.hasSuffix("InvalidApp") {
      Log.warning(
        "GNOME Shell does not know ckbell's desktop entry yet, so this banner needs the agent running"
      )
      return false
    }
  }
}
