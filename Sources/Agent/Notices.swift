import Desktop
import Inbox
import Platform

/// The agent's own messages to the user. Each has a key, and is shown once until that is cleared.
@MainLoop
final class Notices {
  private struct Notice {
    var banner: Banner
    let command: [String]?
    var isDue = true
    var posted: PostedBanner?
  }

  private let alarm = Alarm()
  private var notices: [String: Notice] = [:]
  private var obsolete: [PostedBanner] = []

  func wake() { alarm.ring() }

  /// Needs no store and waits for no other banner, since a notice may be about either.
  func run(on screen: Screen, clock: any Timekeeper) async {
    while !Task.isCancelled {
      await alarm.wait(atMost: await post(on: screen) ? nil : .seconds(10), on: clock)
    }
  }

  /// Tells of a state, unless that has been done.
  func raise(
    _ key: String, _ title: String, _ body: String,
    button: (label: String, command: [String])? = nil
  ) {
    guard notices[key]?.banner.title != Banner(title: title, body: "").title else { return }
    tell(key, title, body, button: button)
  }

  /// Tells of an event, in place of the last one with this key.
  func tell(
    _ key: String, _ title: String, _ body: String,
    button: (label: String, command: [String])? = nil
  ) {
    var banner = Banner(title: title, body: body)
    banner.buttons = button.map { [(.open, $0.label)] } ?? []
    notices[key] = Notice(banner: banner, command: button?.command, posted: notices[key]?.posted)
    wake()
  }

  func clear(_ key: String) {
    guard let posted = notices.removeValue(forKey: key)?.posted else { return }
    obsolete.append(posted)
    wake()
  }

  /// Returns `false` if the daemon failed. Without one, notices wait.
  @discardableResult
  func post(on screen: Screen) async -> Bool {
    while let banner = obsolete.popLast() { screen.close(banner) }
    do {
      if notices.values.contains(where: \.isDue), let daemon = try await screen.connect() {
        try await show(on: screen, daemon: daemon)
      }
      return true
    } catch {
      if !Task.isCancelled { Log.warning("a notice waits for the notification daemon: \(error)") }
      return false
    }
  }

  private func show(on screen: Screen, daemon: NotificationDaemon) async throws {
    while let (key, notice) = notices.first(where: \.value.isDue) {
      let posted = try await screen.show(
        notice.banner, key: key, replacing: notice.posted, on: daemon)
      if notices[key] == nil { screen.close(posted) }
      notices[key]?.posted = posted
      if notices[key]?.banner.body == notice.banner.body { notices[key]?.isDue = false }
    }
  }

  /// What a click on this notification runs, if it is a notice.
  func command(number: UInt32, daemon: String) -> [String]? {
    notices.values.first { $0.posted?.number == number && $0.posted?.daemon == daemon }?.command
  }
}
