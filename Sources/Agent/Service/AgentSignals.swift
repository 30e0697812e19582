import CloudKitModel
import Inbox
import Platform

/// Tells the bus of every change, so that a client can stay in step without asking.
@MainLoop
final class AgentSignals {
  private let bus: Bus
  private let object: BusObject
  private let report: StatusReport
  private let clock: any Timekeeper
  private var counts: [Variant] = []
  private var mutes: [Mute] = []
  private var muteTimer: Registration?
  /// By name: the accounts whose signals are being gathered, since a scan changes one at every page.
  private var accountTimers: [String: Registration] = [:]
  private var accountStates: [String: String] = [:]

  init(bus: Bus, object: BusObject, report: StatusReport, clock: any Timekeeper) {
    (self.bus, self.object, self.report, self.clock) = (bus, object, report, clock)
    mutesChanged()
  }

  func publish(_ events: [InboxEvent]) {
    for event in events {
      switch event {
      case .added(let item): bus.emit("Item", from: object, [Variant(json: item.json)])
      case .closed(let ids, let closure): itemsChanged(ids, to: closure.rawValue)
      case .reopened(let ids): itemsChanged(ids, to: "unread")
      case .pruned(let ids): itemsChanged(ids, to: "removed")
      case .visibilityChanged: bus.emit("ItemsReset", from: object, [])
      case .mutesChanged: mutesChanged()
      case .standInAdded, .commandsQueued: break
      }
    }
  }

  func noteCounts() throws {
    let history = report.inbox.history
    let bySubscription = try history.unreadCounts().map {
      ($0.subscription, Variant.int64(Int64($0.count)))
    }
    let new: [Variant] = [
      .int64(Int64(try history.unreadCount())), .dictionary(Dictionary(bySubscription) { $1 }),
    ]
    if new != counts { bus.emit("CountsChanged", from: object, new) }
    counts = new
  }

  func mutesChanged() {
    guard let new = try? report.inbox.mutes.inForce() else { return }
    let entries = new.map {
      Variant(json: ["subscription": $0.subscription, "until": $0.end.iso8601])
    }
    if new != mutes { bus.emit("MutesChanged", from: object, [.array(type: "a{sv}", entries)]) }
    mutes = new
    muteTimer?.cancel()
    guard case .at(let end) = new.map(\.end).min() else { return }
    muteTimer = clock.schedule(after: end - clock.now) { [weak self] in self?.mutesChanged() }
  }

  func configurationChanged() { bus.emit("ConfigurationChanged", from: object, []) }

  /// A new state is told at once, and new details a few times a second at most.
  func accountChanged(_ account: RunningAccount) {
    let name = account.settings.name
    guard accountStates[name] == account.status.state.rawValue else { return emit(account) }
    accountTimers[name] =
      accountTimers[name]
      ?? clock.schedule(after: .milliseconds(250)) { [weak self] in self?.emit(account) }
  }

  private func emit(_ account: RunningAccount) {
    accountTimers.removeValue(forKey: account.settings.name)?.cancel()
    accountStates[account.settings.name] = account.status.state.rawValue
    guard let json = try? report.json(only: account) else { return }
    bus.emit("AccountChanged", from: object, [Variant(json: json["accounts"][0])])
  }

  private func itemsChanged(_ ids: [String], to state: String) {
    if !ids.isEmpty { bus.emit("ItemsChanged", from: object, [.strings(ids), .string(state)]) }
  }
}
