import CloudKitModel
import Configuration
import Platform

/// One run of the program behind `org.freedesktop.Notifications`, and what it can do.
package struct NotificationDaemon: Sendable {
  package static let object: BusObject = BusObject("org.freedesktop.Notifications")

  /// Never the same for two runs, which hand out the same notification ids.
  package let id: String
  let owner: String
  package let name: String
  package let version: String
  package let capabilities: Set<String>

  /// Asks the daemon, starting it if the bus can; `nil` when there is none.
  @MainLoop
  package init?(on bus: Bus, timeout: Duration) async throws {
    if await bus.owner(of: Self.object.name) == nil {
      guard await bus.canStart(Self.object.name) else { return nil }
      try await bus.call(Self.object, "GetServerInformation", starting: true, timeout: timeout)
    }
    guard let owner = await bus.owner(of: Self.object.name) else { return nil }
    let object = Self.object(at: owner)
    let information = try await bus.call(object, "GetServerInformation", timeout: timeout).map {
      $0.string ?? ""
    }
    let capabilities =
      try await bus.call(object, "GetCapabilities", timeout: timeout).first?.elements ?? []
    id = Self.id(of: owner, on: bus)
    self.owner = owner
    name = information.first ?? ""
    version = information.dropFirst(2).first ?? ""
    self.capabilities = Set(capabilities.compactMap(\.string))
  }

  @MainLoop
  static func id(of owner: String, on bus: Bus) -> String { "\(bus.id) \(owner)" }

  static func object(at owner: String) -> BusObject {
    BusObject(owner, path: object.path, interface: object.interface)
  }

  var isPlasma: Bool { name == "Plasma" }

  /// mako does not find ckbell's icon in the icon theme, but draws it from a path.
  var findsIconsByName: Bool { name != "mako" }

  /// Plasma honours the sound hints from 6.4 on, without saying so.
  package var playsSound: Bool {
    let release = version.split(separator: ".").compactMap { Int($0) }
    return capabilities.contains("sound")
      || (isPlasma && !release.lexicographicallyPrecedes([6, 4]))
  }

  /// dunst advertises links, but a click on one opens nothing.
  private var opensLinks: Bool { capabilities.contains("body-hyperlinks") && name != "dunst" }

  /// The banner in this daemon's terms.
  func message(for banner: Banner, icon: String, desktopEntry: String?) -> Libnotify.Message {
    var body = banner.body
    var hasLink = false
    if capabilities.contains("body-markup") {
      // Only these three. GNOME would show any numeric reference as it is.
      body = body.replacingScalars { ["&": "&amp;", "<": "&lt;", ">": "&gt;"][$0] }
      if let target = banner.target, banner.survivesAgent, desktopEntry != nil, opensLinks {
        body += "\(body.isEmpty ? "" : "\n")<a href=\"\(ItemLink.url(for: target))\">Open</a>"
        hasLink = true
      }
    }
    var message = Libnotify.Message(summary: banner.title, body: body, icon: banner.icon ?? icon)
    if capabilities.contains("actions"), let first = banner.buttons.first {
      // The link says Open already, and xfce draws the default action as a button.
      let showsOpen = hasLink || name.hasPrefix("Xfce")
      let buttons = banner.buttons.filter { $0.action != .open || !showsOpen }
      message.actions =
        [("default", first.label)]
        + Self.fitting(buttons).map { ($0.action.key, $0.label.printableLine) }
    }
    message.hints["urgency"] = .byte([.low: 0, .critical: 2][banner.urgency] ?? 1)
    message.hints["desktop-entry"] = desktopEntry.map(Variant.string)
    message.hints["image-path"] = banner.image.map { .string(Files.url(of: $0)) }
    // Without this, Plasma drops the actions when the banner moves to its history.
    if isPlasma, !message.actions.isEmpty { message.hints["resident"] = .bool(true) }
    switch playsSound ? banner.sound : .off {
    case .off: message.hints["suppress-sound"] = .bool(true)
    case .named(let name): message.hints["sound-name"] = .string(name)
    case .file(let path): message.hints["sound-file"] = .string(path)
    }
    return message
  }

  /// GNOME draws three buttons at most. Open goes first, since the banner itself does the same.
  static func fitting(_ buttons: [(action: BannerAction, label: String)]) -> [(
    action: BannerAction, label: String
  )] {
    Array(buttons.filter { buttons.count <= 3 || $0.action != .open }.prefix(3))
  }
}
