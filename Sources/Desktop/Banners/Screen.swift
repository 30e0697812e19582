import CloudKitModel
import Configuration
import Inbox
import Packaging
import Platform

/// Puts banners on whichever desktop is there, which may come late, stall or restart.
@MainLoop
package final class Screen {
  package enum Event {
    /// A daemon has appeared or gone.
    case daemonChanged
    case chose(BannerAction, number: UInt32, daemon: String, activationToken: String?)
    case closed(number: UInt32, daemon: String)
  }

  package var onEvent: (Event) -> Void = { _ in }
  package var backend: AgentSettings.Backend = .auto

  private let bus: Bus
  private let locations: Locations
  private let shell: ShellNotifications
  private var daemon: NotificationDaemon?
  private var hasShell = false
  private var question: (time: Duration, answer: Pending<[Variant]>)?
  private var activationToken: (number: UInt32, text: String)?

  package init(bus: Bus, locations: Locations) {
    self.bus = bus
    self.locations = locations
    shell = ShellNotifications(bus: bus, applicationID: locations.busName)
    for name in [NotificationDaemon.object.name, ShellNotifications.object.name] {
      _ = bus.watchOwner(of: name) { [weak self] _ in
        self?.daemon = nil
        self?.question = nil
        self?.onEvent(.daemonChanged)
      }
    }
    _ = bus.subscribe(
      sender: NotificationDaemon.object.name, interface: NotificationDaemon.object.interface
    ) {
      [weak self] in self?.handle($0)
    }
  }

  /// The daemon, once it has shown that it answers; `nil` when there is none.
  ///
  /// A banner sent to a stalled daemon would time out, be sent again, and appear twice when the
  /// daemon wakes. A question can time out without harm.
  package func connect() async throws -> NotificationDaemon? {
    expectBanner()
    if let answer = question?.answer {
      question = nil
      do { _ = try await answer.value } catch {
        daemon = nil
        throw error
      }
    } else {
      let found = try await NotificationDaemon(on: bus, timeout: .seconds(25))
      hasShell = await bus.owner(of: ShellNotifications.object.name) != nil
      daemon = found
    }
    return daemon
  }

  /// Asks the question of ``connect()`` now, so that its answer can come while an item is stored.
  package func expectBanner() {
    let now = SystemClock().uptime
    guard let daemon, question.map({ now - $0.time > .milliseconds(100) }) ?? true else { return }
    question = (now, bus.send(NotificationDaemon.object(at: daemon.owner), "GetServerInformation"))
  }

  /// Whether a restarted agent must send this banner again to hear of its clicks; `nil` when the
  /// banner has gone with its daemon.
  package func needsRearming(_ banner: PostedBanner, on daemon: NotificationDaemon) -> Bool? {
    banner.daemon == ShellNotifications.daemonID ? false : banner.daemon == daemon.id ? true : nil
  }

  /// Shows a banner, in place of `old` if that is still there. Only its own daemon is ever given an
  /// old number, since another would overwrite a stranger's notification with it.
  package func show(
    _ banner: Banner, key: String, replacing old: PostedBanner?, on daemon: NotificationDaemon
  ) async throws -> PostedBanner {
    let entry = locations.desktopEntry.map { _ in locations.busName }
    var posted: PostedBanner?
    if hasShell, backend == .auto, entry != nil, banner.survivesAgent, let target = banner.target {
      do {
        try await shell.add(banner, target: target, key: key)
        posted = PostedBanner(
          key: key, target: target, daemon: ShellNotifications.daemonID, number: 0)
        play(banner.sound)
      } catch let error as BusError where error.name.hasSuffix("InvalidApp") {
        Log.warning(
          "GNOME Shell does not know ckbell's desktop entry yet, so this banner needs the agent running"
        )
      }
    }
    let result: PostedBanner
    if let posted {
      result = posted
    } else {
      var message = daemon.message(for: banner, icon: entry ?? looseIcon(), desktopEntry: entry)
      if let old, old.daemon == daemon.id { message.replaces = old.number }
      result = PostedBanner(
        key: key, target: banner.target ?? "", daemon: daemon.id, number: try await send(message))
      if !daemon.playsSound { play(banner.sound) }
    }
    if let old, old.daemon != result.daemon || old.number != result.number { close(old) }
    return result
  }

  package func close(_ banner: PostedBanner) {
    // Nothing waits for a daemon that may be stalled, and a banner that is gone needs no closing.
    spawn { [self] in
      if banner.daemon == ShellNotifications.daemonID {
        try? await shell.remove(key: banner.key)
      } else if let owner = banner.daemon.after(prefix: bus.id + " ") {
        _ = try? await bus.call(
          NotificationDaemon.object(at: owner), "CloseNotification", [.uint32(banner.number)])
      }
    }
  }

  /// Plays a sound that no daemon plays, unless the user wants quiet.
  package func play(_ sound: Sound) {
    guard sound != .off, let command = SoundPlayer.command(for: sound) else { return }
    spawn { [self] in
      guard await !DoNotDisturb(bus: bus, applicationID: locations.busName).isOn(for: daemon) else {
        return
      }
      do {
        _ = try await Subprocess(command, output: "/dev/null", errors: "/dev/null").wait()
      } catch {
        Log.warning("no sound was played: \(error)")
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

  private func send(_ message: Libnotify.Message) async throws -> UInt32 {
    var message = message
    do {
      return try await Libnotify.show(message, appName: "ckbell")
    } catch let error as BusError where error.name.hasSuffix("ExcessNotificationGeneration") {
      // Plasma refuses the same text twice within a second, also for different records.
      await SystemClock().sleep(for: .milliseconds(1100))
    } catch let error as BusError where error.name.hasSuffix("InvalidArgs") && message.replaces != 0
    {
      // GNOME lets nobody replace what another connection sent, such as our own earlier run.
      message.replaces = 0
    }
    return try await Libnotify.show(message, appName: "ckbell")
  }

  /// The icon as a file, for a ckbell that is not installed.
  private func looseIcon() -> String {
    let path = locations.cache + "/icon.svg"
    let isThere =
      Files.exists(path) || (try? Files.write(Array(PackagedFile.icon.text.utf8), to: path)) != nil
    return isThere ? path : "dialog-information"
  }

  private func handle(_ signal: BusMessage) {
    guard let number = signal[0].uint32 else { return }
    let daemon = NotificationDaemon.id(of: signal.sender, on: bus)
    switch (signal.member, signal[1].string) {
    case ("ActivationToken", let token?): activationToken = (number, token)
    case ("ActionInvoked", let key?):
      let token = activationToken?.number == number ? activationToken?.text : nil
      activationToken = nil
      if let action = BannerAction(key: key) {
        onEvent(.chose(action, number: number, daemon: daemon, activationToken: token))
      }
    case ("NotificationClosed", _): onEvent(.closed(number: number, daemon: daemon))
    default: break
    }
  }
}
