import AgentAPI
import CloudKitModel
import Inbox
import Platform
import Vocabulary

/// Tells the bus of every change, so that a client can stay in step without asking.
@MainLoop
final class AgentSignals {
  /// Telling of a new item waits this long, so that its banner goes first.
  private static let headStart = Duration.milliseconds(5)

  /// Also called when a mute runs out, of which the inbox has no event.
  private let onMutesChanged: () -> Void

  private let bus: Bus
  private let object: BusObject
  private let report: StatusReport
  private let clock: any Timekeeper
  private var newItems: [Item] = []
  private var counts: AgentSignal?
  private var mutes: [Mute] = []
  private var muteTimer: Registration?
  /// By name: the accounts whose signals are being gathered, since a scan changes one at every page.
  private var accountTimers: [String: Registration] = [:]
  private var accountStates: [String: ServiceState] = [:]

  init(
    bus: Bus, object: BusObject, report: StatusReport, clock: any Timekeeper,
    onMutesChanged: @escaping () -> Void
  ) {
    self.onMutesChanged = onMutesChanged
    self.bus = bus
    self.object = object
    self.report = report
    self.clock = clock
    mutesChanged()
  }

  func publish(_ events: [InboxEvent]) {
    for event in events {
      switch event {
      case .added(let item): hold(item)
      case .closed(let ids, let closure): itemsChanged(ids, to: closure)
      case .reopened(let ids): itemsChanged(ids, to: .unread)
      case .pruned(let ids): itemsChanged(ids, to: .removed)
      case .visibilityChanged: emit(.itemsReset)
      case .recordsChanged(let name): emit(.recordsChanged(subscription: name))
      case .mutesChanged: mutesChanged()
      case .provisionalItemAdded, .commandsQueued: break
      }
    }
  }

  func noteCounts() throws {
    let history = report.inbox.history
    let new = AgentSignal.countsChanged(
      unread: try history.unreadCount(),
      bySubscription: Dictionary(try history.unreadCounts().map { ($0.subscription, $0.count) }) {
        $1
      })
    if new != counts { emit(new) }
    counts = new
  }

  func mutesChanged() {
    // A client that misses a signal reads the same from `Status`, where a failure shows.
    guard let new = try? report.inbox.mutes.inForce() else { return }
    if new != mutes {
      emit(.mutesChanged(new))
      onMutesChanged()
    }
    mutes = new
    muteTimer?.cancel()
    guard case .at(let end) = new.map(\.end).min() else { return }
    muteTimer = clock.schedule(after: end - clock.now) { [weak self] in self?.mutesChanged() }
  }

  func configurationChanged() { emit(.configurationChanged) }

  /// A new state is told at once, and new details a few times a second at most.
  func accountChanged(_ account: RunningAccount) {
    let name = account.settings.name
    guard accountStates[name] == account.status.state else { return emit(account) }
    accountTimers[name] =
      accountTimers[name]
      ?? clock.schedule(after: .milliseconds(250)) { [weak self] in self?.emit(account) }
  }

  private func emit(_ account: RunningAccount) {
    accountTimers.removeValue(forKey: account.settings.name)?.cancel()
    accountStates[account.settings.name] = account.status.state
    if let report = try? report.status(of: account).accounts.first { emit(.accountChanged(report)) }
  }

  private func itemsChanged(_ ids: [String], to state: ItemState) {
    if !ids.isEmpty { emit(.itemsChanged(ids: ids, to: state)) }
  }

  private func hold(_ item: Item) {
    if newItems.isEmpty {
      _ = clock.schedule(after: Self.headStart) { [weak self] in self?.flush() }
    }
    newItems.append(item)
  }

  /// Tells of the new items now.
  func flush() {
    for item in newItems { send(.item(item.report)) }
    newItems = []
  }

  func emit(_ signal: AgentSignal) {
    flush()
    send(signal)
  }

  private func send(_ signal: AgentSignal) {
    let (name, arguments) = signal.message
    bus.emit(name, from: object, arguments)
  }
}
