import Platform

/// What the window is asked to show: over the bus if it is open, and else on its command line.
package struct WindowRequest: Sendable, Equatable {
  package static let program: String = "ckbell-inbox"
  package static let interface: String = "org.ckbell.Inbox"
  /// Holds the activation token too, since GTK takes the usual variables away before `main`.
  package static let tokenVariable: String = "CKBELL_WINDOW_TOKEN"

  package var item: String?
  package var summary: String?
  /// One of the item's actions, which needs a window: it asks, deletes or copies.
  package var action: String?
  package var activationToken: String?

  package init(
    item: String? = nil, summary: String? = nil, action: String? = nil, activationToken: String?
  ) {
    self.item = item
    self.summary = summary
    self.action = action
    self.activationToken = activationToken
  }

  package init(_ options: Variant) {
    self.init(
      item: options["item"]?.string, summary: options["summary"]?.string,
      action: options["action"]?.string, activationToken: options["activation-token"]?.string)
  }

  /// The window of the agent that holds `name`.
  package static func window(ofAgent name: String) -> BusObject {
    BusObject(name + ".Inbox", path: "/org/ckbell/Inbox", interface: interface)
  }

  package var arguments: [String] { targets.sorted { $0.key < $1.key }.map { "--\($0)=\($1)" } }

  @MainLoop
  package func send(to window: BusObject, on bus: Bus) async throws {
    var options = targets
    options["activation-token"] = activationToken
    try await bus.call(window, "Show", [.dictionary(options.mapValues(Variant.string))])
  }

  private var targets: [String: String] {
    ["item": item, "summary": summary, "action": action].compactMapValues(\.self)
  }
}
