import AgentAPI
import CloudKitModel
import Configuration
import Diagnostics
import Platform

/// The tray icon: a StatusNotifierItem and its menu, exported only on a desktop that has a tray.
@MainLoop
final class Tray {
  private static let watcher = BusObject(
    "org.kde.StatusNotifierWatcher", path: "/StatusNotifierWatcher")
  private static let item = BusObject("org.kde.StatusNotifierItem", path: "/StatusNotifierItem")
  private static let menu = BusObject("com.canonical.dbusmenu", path: "/MenuBar")

  private let readStatus: @MainLoop () throws -> AgentStatus
  /// Called with what the user chose, and the activation token if the tray gave one.
  private let onCommand: @MainLoop (TrayState.Command, String?) async throws -> Void

  var isEnabled: Bool = false {
    didSet { if isEnabled != oldValue { review() } }
  }

  private let bus: Bus
  /// The icon's own connection, while it is shown. Ubuntu's AppIndicator extension searches the bus
  /// for icons, and would draw one for each name under which it can reach this one.
  private var connection: Bus?
  private var attempt: Task<Void, Never>?
  private var state = TrayState(status: AgentStatus())
  private var revision: UInt32 = 1
  private var activationToken: String?

  init(
    bus: Bus, readStatus: @escaping @MainLoop () throws -> AgentStatus,
    onCommand: @escaping @MainLoop (TrayState.Command, String?) async throws -> Void
  ) {
    self.onCommand = onCommand
    self.readStatus = readStatus
    self.bus = bus
    _ = bus.watchOwner(of: Self.watcher.name) { [weak self] _ in self?.review() }
  }

  /// Tells the tray of whatever has changed.
  func refresh() throws {
    guard let connection, case let new = TrayState(status: try readStatus()), new != state else {
      return
    }
    state = new
    revision &+= 1
    for signal in ["NewTitle", "NewToolTip", "NewOverlayIcon"] {
      connection.emit(signal, from: Self.item, [])
    }
    connection.emit("NewStatus", from: Self.item, [.string(state.status)])
    connection.emit("XAyatanaNewLabel", from: Self.item, [.string(label), .string("")])
    connection.emit("LayoutUpdated", from: Self.menu, [.uint32(revision), .int32(0)])
  }

  /// Starts afresh, and drops an attempt that is under way, which would register one more icon.
  private func review() {
    attempt?.cancel()
    connection?.close()
    connection = nil
    guard isEnabled else { return }
    attempt = spawn { [self] in
      do { try await show() } catch {
        if !Task.isCancelled { Log.warning("there is no tray icon: \(error)") }
      }
    }
  }

  private func show() async throws {
    guard await bus.owner(of: Self.watcher.name) != nil else { return }
    try Task.checkCancellation()
    state = TrayState(status: try readStatus())
    let own = try Bus.separateSession()
    connection = own
    try own.export(introspection: TrayInterfaces.item, at: Self.item.path, answerForItem)
    try own.export(introspection: TrayInterfaces.menu, at: Self.menu.path, answerForMenu)
    try await own.call(Self.watcher, "RegisterStatusNotifierItem", [.string(own.uniqueName)])
  }

  // MARK: The icon

  private var label: String { state.unread > 0 ? String(state.unread) : "" }

  private var itemProperties: [String: Variant] {
    [
      "Category": .string("Communications"), "Id": .string(Locations.applicationID),
      "Title": .string(state.unread > 0 ? "ckbell (\(state.unread))" : "ckbell"),
      "Status": .string(state.status), "IconName": .string(Locations.applicationID),
      "OverlayIconName": .string(state.problems.isEmpty ? "" : "dialog-warning"),
      "ToolTip": .tuple([
        .string(Locations.applicationID), .array(type: "(iiay)", []), .string("ckbell"),
        .string(state.summary.htmlEscaped),
      ]),
      "ItemIsMenu": .bool(false), "Menu": .objectPath(Self.menu.path),
      "XAyatanaLabel": .string(label),
    ]
  }

  private func answerForItem(_ call: BusMessage) async throws -> [Variant] {
    switch call.member {
    case "ProvideXdgActivationToken": activationToken = call[0].string
    case "Activate": try await perform(.open)
    default: return Self.answer(call, from: itemProperties)
    }
    return []
  }

  private func perform(_ command: TrayState.Command) async throws {
    let token = activationToken
    activationToken = nil
    try await onCommand(command, token)
  }

  /// Answers `org.freedesktop.DBus.Properties`. Any other call has an empty reply.
  private static func answer(_ call: BusMessage, from properties: [String: Variant]) -> [Variant] {
    switch call.member {
    case "GetAll": [.dictionary(properties)]
    case "Get": call[1].string.flatMap { properties[$0] }.map { [.boxed($0)] } ?? []
    default: []
    }
  }

  // MARK: The menu

  private func answerForMenu(_ call: BusMessage) async throws -> [Variant] {
    func properties(of entry: TrayState.Entry) -> Variant {
      // A single underscore would mark an access key.
      let label = entry.label.replacingScalars { $0 == "_" ? "__" : nil }
      return .dictionary(["label": .string(label), "enabled": .bool(entry.isEnabled)])
    }
    switch call.member {
    case "GetLayout":
      let entries = call[0] == .int32(0) ? state.menu : []
      let children = entries.map {
        Variant.boxed(.tuple([.int32($0.id), properties(of: $0), .array(type: "v", [])]))
      }
      let root = Variant.dictionary(["children-display": .string("submenu")])
      return [.uint32(revision), .tuple([call[0], root, .array(type: "v", children)])]
    case "GetGroupProperties":
      let ids = call[0].elements
      let entries = state.menu.filter { ids.isEmpty || ids.contains(.int32($0.id)) }
      return [
        .array(type: "(ia{sv})", entries.map { .tuple([.int32($0.id), properties(of: $0)]) })
      ]
    case "AboutToShow": return [.bool(false)]
    case "Event":
      if call[1].string == "clicked", case .int32(let id) = call[0],
        let command = TrayState.Command(rawValue: id)
      {
        try await perform(command)
      }
      return []
    default: return Self.answer(call, from: ["Version": .uint32(2), "Status": .string("normal")])
    }
  }
}
