internal import CGLib
internal import CNotify

/// Sends notifications through libnotify, on a thread of its own because its calls block for 25 s
/// when the daemon stalls.
///
/// No libnotify object outlives its call. libnotify matches clicks by id alone, also after another
/// daemon has started counting afresh, so the caller listens on the bus itself.
package enum Libnotify {
  package struct Message: Sendable {
    package var summary: String
    package var body: String
    package var icon: String
    package var actions: [(key: String, label: String)] = []
    package var hints: [String: Variant] = [:]
    /// The id of the notification to replace; 0 for none.
    package var replaces: UInt32 = 0

    package init(summary: String, body: String, icon: String) {
      self.summary = summary
      self.body = body
      self.icon = icon
    }
  }

  private static let worker = Worker(name: "libnotify")

  /// Returns the id that the daemon gave.
  package static func show(_ message: Message, appName: String) async throws -> UInt32 {
    try await worker.run {
      if notify_is_initted() == 0 { notify_init(appName) }
      let notification = Object(
        taking: notify_notification_new(message.summary, message.body, message.icon))
      shim_set_int(notification.raw, "id", Int32(bitPattern: message.replaces))
      for (key, label) in message.actions {
        notify_notification_add_action(notification.cast(), key, label, { _, _, _ in }, nil, nil)
      }
      for (name, value) in message.hints {
        notify_notification_set_hint(notification.cast(), name, value.floating)
      }
      try checked { notify_notification_show(notification.cast(), $0) }
      return UInt32(bitPattern: shim_get_int(notification.raw, "id"))
    }
  }
}
