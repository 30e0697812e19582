import CloudKitModel
import Configuration
import Inbox
import Packaging
import Platform

/// `org.freedesktop.Notifications`, through libnotify.
///
/// A handle names the daemon's run beside its number. The next run hands out the same numbers
/// again, and would overwrite a stranger's notification if it were given an old one.
@MainLoop
final class FreedesktopNotifications {
  /// For how long a probe speaks for the daemon.
  private static let probeLife = Duration.milliseconds(100)

  private let onEvent: (BannerEvent) -> Void
  private(set) var daemon: NotificationDaemon?

  private let bus: Bus
  private let locations: Locations
  private var lastProbe: (reply: Pending<[Variant]>, sentAt: Duration)?
  private var activationToken: (number: UInt32, text: String)?

  init(bus: Bus, locations: Locations, onEvent: @escaping (BannerEvent) -> Void) {
    self.onEvent = onEvent
    self.bus = bus
    self.locations = locations
    let object = NotificationDaemon.object
    _ = bus.watchOwner(of: object.name) { [weak self] _ in
      self?.daemon = nil
      self?.lastProbe = nil
      self?.onEvent(.screenChanged)
    }
    _ = bus.subscribe(sender: object.name, interface: object.interface) { [weak self] in
      self?.handle($0)
    }
  }

  /// Sends a harmless call, whose reply shows that the daemon has not stalled. One that has just been sent will do.
  func probe() {
    guard let daemon else { return }
    let now = SystemClock().uptime
    if let lastProbe, now - lastProbe.sentAt < Self.probeLife { return }
    lastProbe = (bus.send(NotificationDaemon.object(at: daemon.owner), "GetServerInformation"), now)
  }

  func connect() async throws -> NotificationDaemon? {
    guard let known = daemon else {
      daemon = try await NotificationDaemon(on: bus, timeout: .seconds(25))
      return daemon
    }
    probe()
    let reply = lastProbe.take()?.reply
    do {
      _ = try await reply?.value
    } catch {
      daemon = nil
      throw error
    }
    return known
  }

  func show(
    _ banner: Banner, replacing old: BannerHandle?, as appearance: Appearance,
    on daemon: NotificationDaemon
  ) async throws -> BannerHandle {
    let entry = locations.desktopEntry.map { _ in locations.busName }
    let iconName = daemon.findsIconsByName ? entry : nil
    var message = daemon.message(for: banner, icon: iconName ?? looseIcon(), desktopEntry: entry)
    // Plasma gives a replacement no popup once the old one has timed out, so news is sent anew.
    if let (run, number) = old.flatMap(Self.parts), run == daemon.id,
      !(daemon.isPlasma && appearance == .popUp)
    {
      message.replaces = number
    }
    return BannerHandle("\(daemon.id) \(try await send(message))")
  }

  func close(_ handle: BannerHandle) async throws {
    guard let (run, number) = Self.parts(of: handle), let owner = run.after(prefix: bus.id + " ")
    else { return }
    try await bus.call(NotificationDaemon.object(at: owner), "CloseNotification", [.uint32(number)])
  }

  func isOfCurrentDaemon(_ handle: BannerHandle) -> Bool {
    Self.parts(of: handle)?.run == daemon?.id
  }

  private static func parts(of handle: BannerHandle) -> (run: String, number: UInt32)? {
    let words = handle.text.split(separator: " ")
    return words.last.flatMap { UInt32($0) }.map { (words.dropLast().joined(separator: " "), $0) }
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

  /// The icon as a file, for a ckbell that is not installed, or a daemon that needs a path.
  private func looseIcon() -> String {
    let path = locations.cache + "/icon.svg"
    let isThere =
      Files.exists(path) || (try? Files.write(Array(PackagedFile.icon.text.utf8), to: path)) != nil
    return isThere ? path : "dialog-information"
  }

  private func handle(_ signal: BusMessage) {
    guard let number = signal[0].uint32 else { return }
    let handle = BannerHandle("\(NotificationDaemon.id(of: signal.sender, on: bus)) \(number)")
    switch (signal.member, signal[1].string) {
    case ("ActivationToken", let token?): activationToken = (number, token)
    case ("ActionInvoked", let key?):
      let token = activationToken?.number == number ? activationToken?.text : nil
      activationToken = nil
      if let action = BannerAction(key: key) {
        onEvent(.chose(action, on: handle, activationToken: token))
      }
    case ("NotificationClosed", _): onEvent(.closed(handle))
    default: break
    }
  }
}
