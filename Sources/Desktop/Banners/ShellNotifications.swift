import CloudKitModel
import Configuration
import Inbox
import Platform

/// GNOME Shell's `org.gtk.Notifications`, whose banners outlive the agent and start it on a click.
@MainLoop
struct ShellNotifications {
  static let object = BusObject("org.gtk.Notifications")
  /// These banners survive a restart of the shell, and their key is all that names them.
  static let handle = BannerHandle("gnome-shell 0")

  let bus: Bus
  let applicationID: String

  /// Replaces the banner with the same key, and shows it anew unless its urgency is low. Title and
  /// body are plain text here.
  func add(_ banner: Banner, key: String) async throws {
    var notification: [String: Variant] = [
      "title": .string(banner.title), "body": .string(banner.body),
      "priority": .string([.low: "low", .critical: "urgent"][banner.urgency] ?? "normal"),
    ]
    // A click on a banner with no action does what the launcher does.
    if let target = banner.target {
      let buttons = NotificationDaemon.fitting(banner.buttons).map { button in
        Variant.dictionary([
          "label": .string(button.label.printableLine),
          "action": .string("app." + button.action.key), "target": .string(target),
        ])
      }
      notification["default-action"] = .string("app." + BannerAction.open.key)
      notification["default-action-target"] = .string(target)
      notification["buttons"] = .array(type: "a{sv}", buttons)
    }
    notification["icon"] = (banner.image ?? banner.icon).map { icon in
      icon.hasPrefix("/")
        ? .tuple([.string("file"), .boxed(.string(Files.url(of: icon)))])
        : .tuple([.string("themed"), .boxed(.array(type: "s", [.string(icon)]))])
    }
    try await bus.call(
      Self.object, "AddNotification",
      [.string(applicationID), .string(fingerprint(key)), .dictionary(notification)])
  }

  func remove(key: String) async throws {
    try await bus.call(
      Self.object, "RemoveNotification", [.string(applicationID), .string(fingerprint(key))])
  }
}
