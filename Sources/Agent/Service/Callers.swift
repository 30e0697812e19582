import Platform

/// Ends what a client has asked for when it cancels that, or leaves the bus.
@MainLoop
final class Callers {
  @MainLoop
  private struct Caller {
    let watch: Registration
    /// By the serial of the call.
    var requests: [UInt32: () -> Void] = [:]
    var isAttached = false
  }

  /// Called with whether any client is attached.
  private let onAttention: (Bool) -> Void

  private let bus: Bus
  /// By bus name.
  private var callers: [String: Caller] = [:]

  init(bus: Bus, onAttention: @escaping (Bool) -> Void) {
    self.onAttention = onAttention
    self.bus = bus
  }

  func run<Value: Sendable>(
    for call: BusMessage, _ body: @escaping @MainLoop () async throws -> Value
  ) async throws -> Value {
    let task = spawn { await Result(awaiting: body) }
    change(call.sender) { $0.requests[call.serial] = task.cancel }
    defer {
      if callers[call.sender] != nil { change(call.sender) { $0.requests[call.serial] = nil } }
    }
    return try await task.value.get()
  }

  func cancel(serial: UInt32, of sender: String) { callers[sender]?.requests[serial]?() }

  func setAttached(_ isAttached: Bool, _ sender: String) {
    change(sender) { $0.isAttached = isAttached }
    onAttention(callers.values.contains(where: \.isAttached))
  }

  private func change(_ sender: String, _ edit: (inout Caller) -> Void) {
    var caller = callers[sender] ?? watch(sender)
    edit(&caller)
    let isIdle = caller.requests.isEmpty && !caller.isAttached
    if isIdle { caller.watch.cancel() }
    callers[sender] = isIdle ? nil : caller
  }

  private func watch(_ sender: String) -> Caller {
    let watch = bus.watchOwner(of: sender) { [weak self] in if $0 == nil { self?.forget(sender) } }
    // It may have left before the watch began.
    spawn { [self] in if await bus.owner(of: sender) == nil { forget(sender) } }
    return Caller(watch: watch)
  }

  private func forget(_ sender: String) {
    guard let caller = callers.removeValue(forKey: sender) else { return }
    caller.watch.cancel()
    for cancel in caller.requests.values { cancel() }
    if caller.isAttached { onAttention(callers.values.contains(where: \.isAttached)) }
  }
}
