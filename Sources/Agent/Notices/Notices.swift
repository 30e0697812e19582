import Desktop
import Diagnostics
import Inbox
import Platform

/// The agent's own messages to the user. Each has a key, and is shown once until that is cleared.
@MainLoop
final class Notices {
  /// What a click on a notice does, given the desktop's activation token.
  struct Button {
    let label: String
    let action: @MainLoop (String?) throws -> Void
  }

  private struct Notice {
    var banner: Banner
    let button: Button?
    var due: Appearance? = .popUp
    var handle: BannerHandle?
    /// It tells of a fault that holds until the notice is cleared.
    var isLasting = false
  }

  private let backend: any BannerBackend
  private let clock: any Timekeeper
  private let wakeup = Wakeup()
  private var notices: [String: Notice] = [:]

  init(backend: any BannerBackend, clock: any Timekeeper) {
    self.backend = backend
    self.clock = clock
  }

  private func wake() { wakeup.ring() }

  /// The notices that still hold may have gone with their daemon.
  func screenChanged() {
    for (key, notice) in notices where notice.isLasting && notice.handle.map(backend.fate) == .gone
    { notices[key]?.due = .popUp }
    wake()
  }

  /// Needs no store and waits for no other banner, since a notice may be about either.
  func run() async {
    while !Task.isCancelled {
      let hasSucceeded = await post()
      await wakeup.wait(atMost: hasSucceeded ? nil : .seconds(10), on: clock)
    }
  }

  /// Tells of a lasting fault, unless this key already has a notice with this title.
  func raise(_ key: String, _ title: String, _ body: String, button: Button? = nil) {
    guard notices[key]?.banner.title != Banner(title: title, body: "").title else { return }
    tell(key, title, body, button: button)
    notices[key]?.isLasting = true
  }

  /// Tells of an event, in place of the last one with this key.
  func tell(_ key: String, _ title: String, _ body: String, button: Button? = nil) {
    var banner = Banner(title: title, body: body)
    banner.buttons = button.map { [(.open, $0.label)] } ?? []
    notices[key] = Notice(banner: banner, button: button, handle: notices[key]?.handle)
    wake()
  }

  /// Tells what came of a click. The agent may have been started for that alone, and be about to
  /// leave, so this notice stays without it.
  func tellOfClick(_ key: String, _ title: String, _ body: String) {
    tell(key, title, body)
    notices[key]?.banner.survivesAgent = true
  }

  /// Shows the progress of long work. Only the first report pops up, and later ones redraw it.
  func update(_ key: String, _ title: String, _ body: String) {
    let hasPoppedUp = notices[key].map { $0.due != .popUp } ?? false
    tell(key, title, body)
    if hasPoppedUp { notices[key]?.due = .inPlace }
  }

  func clear(_ key: String) {
    if let handle = notices.removeValue(forKey: key)?.handle {
      backend.close(key: key, handle: handle)
    }
  }

  /// Returns `false` if the daemon failed. Without one, notices wait.
  @discardableResult
  func post() async -> Bool {
    do {
      guard notices.values.contains(where: { $0.due != nil }), try await backend.connect() != nil
      else { return true }
      while let (key, notice) = notices.first(where: { $0.value.due != nil }),
        let appearance = notice.due
      {
        let handle = try await backend.show(
          notice.banner, key: key, replacing: notice.handle, as: appearance)
        if notices[key] == nil { backend.close(key: key, handle: handle) }
        notices[key]?.handle = handle
        if notices[key]?.banner.body == notice.banner.body { notices[key]?.due = nil }
      }
      return true
    } catch {
      if !Task.isCancelled { Log.warning("a notice waits for the notification daemon: \(error)") }
      return false
    }
  }

  /// The button of this banner, if it is a notice that has one.
  func button(on handle: BannerHandle) -> Button? {
    notices.values.first { $0.handle == handle }?.button
  }
}
