extension Keyring {
  /// Has the desktop ask for the password of the keyring that holds ckbell's entries. Returns, once
  /// the user has answered, whether it is unlocked.
  ///
  /// libsecret's own prompt may never return, as when the service leaves meanwhile, and every later
  /// read would wait behind it.
  @MainLoop
  package static func unlock() async throws -> Bool {
    let bus = try Bus.session()
    let service = BusObject(busName, interface: "org.freedesktop.Secret.Service")
    await start(on: bus)
    let found = try await bus.call(service, "SearchItems", parsing: "({'application': 'ckbell'},)")
    let locked = found.last?.elements.compactMap(\.string) ?? []
    // Some services show nothing of a locked collection.
    let paths = locked.isEmpty ? ["/org/freedesktop/secrets/aliases/default"] : locked
    let list = paths.map { "'\($0)'" }.joined(separator: ", ")
    let reply = try await bus.call(service, "Unlock", parsing: "(@ao [\(list)],)")
    guard let path = reply.last?.string, path != "/" else { return true }

    let prompt = BusObject(busName, path: path, interface: "org.freedesktop.Secret.Prompt")
    let answered = Wakeup()
    var isUnlocked: Bool?
    let watches = [
      bus.subscribe(sender: busName, interface: prompt.interface, member: "Completed", path: path) {
        let wasDismissed = $0[0].bool == true
        isUnlocked = !wasDismissed && !$0[1].elements.isEmpty
        answered.ring()
      },
      bus.watchOwner(of: busName) { _ in answered.ring() },
    ]
    defer { for watch in watches { watch.cancel() } }
    try await bus.call(prompt, "Prompt", [.string("")])
    await answered.wait()
    guard let isUnlocked else { throw PlatformError("it left before its prompt was answered") }
    return isUnlocked
  }
}
