import Platform

/// Each desktop's way of saying that the user wants quiet.
@MainLoop
struct DoNotDisturb {
  let bus: Bus
  let applicationID: String

  func isOn(for daemon: NotificationDaemon?) async -> Bool {
    let notifications = NotificationDaemon.object
    if await bus.property("Inhibited", of: notifications)?.bool == true { return true }
    let dunst = BusObject(
      notifications.name, path: notifications.path, interface: "org.dunstproject.cmd0")
    if await bus.property("paused", of: dunst)?.bool == true { return true }
    if await isOnInMako() { return true }
    if await isOnInSwaync() { return true }
    if daemon?.name.hasPrefix("Xfce") ?? true {
      let arguments: [Variant] = [.string("xfce4-notifyd"), .string("/do-not-disturb")]
      // Asking for a property that was never set is an error, and means no.
      let reply = try? await bus.call(
        BusObject("org.xfce.Xfconf"), "GetProperty", arguments, starting: daemon != nil,
        timeout: .seconds(2))
      if reply?.first?.bool == true { return true }
    }
    return await bus.owner(of: ShellNotifications.object.name) != nil && isOnInGNOME
  }

  /// mako has only modes that the user names. These two are the usual names.
  private func isOnInMako() async -> Bool {
    let mako = BusObject(
      NotificationDaemon.object.name, path: "/fr/emersion/Mako", interface: "fr.emersion.Mako")
    let reply = try? await bus.call(mako, "ListModes", timeout: .seconds(2))
    let modes = reply?.first?.elements.compactMap(\.string) ?? []
    return modes.contains("do-not-disturb") || modes.contains("dnd")
  }

  private func isOnInSwaync() async -> Bool {
    let reply = try? await bus.call(
      BusObject("org.erikreider.swaync.cc"), "GetDnd", timeout: .seconds(2))
    return reply?.first?.bool == true
  }

  /// Also when the user has turned off ckbell's banners or sounds in particular.
  private var isOnInGNOME: Bool {
    let schema = "org.gnome.desktop.notifications"
    let path =
      "/org/gnome/desktop/notifications/application/\(applicationID.lowercased().replacing(".", with: "-"))/"
    return Applications.setting("show-banners", schema: schema)?.bool == false
      || ["enable", "enable-sound-alerts"].contains {
        Applications.setting($0, schema: schema + ".application", path: path)?.bool == false
      }
  }
}
