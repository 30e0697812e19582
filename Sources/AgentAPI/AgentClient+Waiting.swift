import CloudKitModel
import Platform
import Vocabulary

extension AgentClient {
  /// Returns once nothing is starting, so that the next change counts as new. It gives up when 10 s
  /// pass without progress, as with a locked keyring.
  ///
  /// - Parameter name: Waits for this subscription alone.
  package func waitForBaselines(
    of name: String? = nil, progress: (SubscriptionStatus) -> Void = { _ in }
  ) async throws {
    let clock = SystemClock()
    var last = (starting: [SubscriptionStatus](), time: clock.uptime)
    while clock.uptime - last.time < .seconds(10) {
      let status = try await status()
      let starting = status.subscriptions.filter {
        $0.state == .starting && (name == nil || $0.name == name)
      }
      let awaitsAccount = name == nil && status.accounts.contains { $0.state == .starting }
      guard !starting.isEmpty || awaitsAccount else { return }
      if starting != last.starting { last = (starting, clock.uptime) }
      if let first = starting.first { progress(first) }
      await clock.sleep(for: .milliseconds(50))
    }
  }

  /// Hands over each new item, and throws when the agent leaves. `handler` may block for as long as it
  /// likes: no signal piles up meanwhile, and the items that came are then fetched from the history.
  package func follow(attached: Bool, _ handler: @escaping @MainLoop (ItemReport) -> Void)
    async throws
  {
    let news = Wakeup()
    let owner = bus.watchOwner(of: object.name) { _ in news.ring() }
    defer { owner.cancel() }
    var isBusOpen = true
    bus.onClose {
      isBusOpen = false
      news.ring()
    }
    var filter = ItemFilter(includesRead: true)
    var cursor = try await list(filter, limit: 1).cursor
    filter.isOldestFirst = true
    let process = await bus.owner(of: object.name)
    if attached { try await send(.attach) }
    while isBusOpen, await bus.owner(of: object.name) == process {
      let signals = listen { if case .item = $0 { news.ring() } }
      // A store that fails is soon back, or replaced.
      let next = try? await list(filter, after: cursor, limit: 200)
      if next?.items.isEmpty != false {
        await news.wait(atMost: next == nil ? .seconds(1) : nil, on: SystemClock())
      }
      signals.cancel()
      next?.items.forEach(handler)
      cursor = next?.cursor ?? cursor
    }
    throw AgentError.unanswered
  }

  /// Returns once the agent has left the bus.
  package func quit() async throws {
    let gone = Wakeup()
    let watch = bus.watchOwner(of: object.name) { if $0 == nil { gone.ring() } }
    defer { watch.cancel() }
    bus.onClose(gone.ring)
    try await send(.quit)
    if await bus.owner(of: object.name) != nil { await gone.wait() }
  }
}
