import CloudKitClient
import CloudKitModel
import Configuration
import Platform

/// One account's secret, in the keyring or in a file that only the user can read.
///
/// The agent and any command may use it at once. They take turns through a lock file, which also
/// says where the secret is and changes with it, so an unchanged secret is not read again.
@MainLoop
package final class SecretStore: WebTokenStore {
  package enum Place: String, Sendable {
    case keyring, file
  }

  /// The contents of the lock file.
  private struct Stamp: Equatable {
    var place = Place.file
    /// Changes with each sign-in.
    var session = ""
    /// Changes with each rotation.
    var revision = ""

    init(place: Place, session: String?) {
      self.place = place
      revision = [UInt8].random(count: 8).hexadecimal
      self.session = session ?? revision
    }

    init(reading lock: Descriptor) throws {
      lock.rewind()
      let words = String(decoding: try lock.read(atMost: 64), as: UTF8.self).split(separator: " ")
        .map(String.init)
      if words.count == 3 {
        (place, session, revision) = (Place(rawValue: words[0]) ?? .file, words[1], words[2])
      }
    }

    var bytes: [UInt8] { Array("\(place.rawValue) \(session) \(revision)".utf8) }
  }

  /// What the lock file holds after a sign-out.
  private static let signedOutMark = Array("signed-out".utf8)

  private let key: String
  private let label: String
  private let path: String
  private let storage: AgentSettings.SecretStorage
  private let locations: Locations
  private let clock = SystemClock()
  private let turnstile = Turnstile()
  private var known: (stamp: Stamp, secret: String?)?
  private var saving: Task<Void, Never>?
  /// Lets a reply be used while its token goes to the keyring, which takes several milliseconds.
  /// The process must then not leave while ``isInUse``.
  package var savesInBackground: Bool = false
  /// Called on finding that somebody has signed in or out since the last use.
  package var onSignInChange: () -> Void = {}

  package convenience init(
    account: AccountSettings, storage: AgentSettings.SecretStorage, locations: Locations
  ) {
    self.init(
      account: account.name, identity: account.identity, storage: storage, locations: locations)
  }

  package init(
    account name: String, identity: String, storage: AgentSettings.SecretStorage,
    locations: Locations
  ) {
    // With the server in the key, an edited address never gets another server's secret.
    // Computers that share a home share its keyring too, and each has its own sign-in.
    let owner = [name, identity, locations.guestComputer].compactMap(\.self)
    key = fingerprint(owner.joined(separator: " "))
    label = "ckbell: \(name)"
    path = "\(locations.state)/secrets/\(key)"
    self.storage = storage
    self.locations = locations
  }

  /// Whether a request is under way whose reply may carry the next token.
  package var isInUse: Bool { turnstile.isTaken || saving != nil }

  package func read() async throws -> String? { try await whileLocked(current) }

  /// Whether the user has signed out, as opposed to never having signed in.
  package var wasSignedOut: Bool {
    (try? Files.read(path + ".lock", atMost: 64)) == Self.signedOutMark
  }

  /// Takes over the secret of an account that has been renamed, unless there is one here already.
  package func inherit(from former: SecretStore) async throws {
    if try await read() == nil, let secret = try await former.read() { try await write(secret) }
    try await former.erase()
  }

  /// Removes the secret, and the note that there was one.
  package func erase() async throws {
    try await remove()
    try Files.remove(path + ".lock")
  }

  @discardableResult
  package func write(_ secret: String) async throws -> Place {
    try await whileLocked { lock in
      let place = try await preferredPlace()
      try await store(secret, in: place, session: nil, lock: lock)
      return place
    }
  }

  package func remove() async throws {
    try await whileLocked { lock in
      if try Stamp(reading: lock).place == .keyring {
        _ = try await readKeyring()
        try await Keyring.remove(key)
      }
      try Files.remove(path)
      try lock.overwrite(with: Self.signedOutMark)
    }
  }

  package func exchange(_ request: @MainLoop (String?) async throws -> String?) async throws {
    try await whileLocked { lock in
      let token = try await current(lock)
      guard let next = try await request(token), next != token else { return }
      let stamp = try Stamp(reading: lock)
      known = (stamp, next)
      saving = spawn { [self] in
        defer { saving = nil }
        do {
          try await store(
            next, in: storage == .file ? .file : stamp.place, session: stamp.session, lock: lock)
        } catch {
          // The reply is good, and the new token works from memory until it can be saved.
          Log.warning("\(label): the new web token could not be saved: \(error)")
        }
      }
      if !savesInBackground { await saving?.value }
    }
  }

  private func whileLocked<Value>(_ body: @MainLoop (Descriptor) async throws -> Value) async throws
    -> Value
  {
    try await turnstile.pass {
      // A save in the background keeps the last call's lock until it is done.
      await saving?.value
      if known == nil || !Files.exists(path + ".lock") {
        try locations.makeState()
        try Files.makeDirectory(Files.parent(of: path))
      }
      let lock = try Descriptor(updating: path + ".lock")
      let deadline = clock.uptime + .seconds(90)
      while !lock.tryLock() {
        guard clock.uptime < deadline else {
          throw PlatformError("another ckbell holds \(lock.name). End it")
        }
        await clock.sleep(for: .milliseconds(5))
        try Task.checkCancellation()
      }
      defer { withExtendedLifetime(lock) {} }
      return try await body(lock)
    }
  }

  private func current(_ lock: Descriptor) async throws -> String? {
    let stamp = try Stamp(reading: lock)
    if let known, known.stamp == stamp { return known.secret }
    if let known, known.stamp.session != stamp.session {
      // Forgetting it first keeps the call from being repeated while the keyring is locked.
      self.known = nil
      onSignInChange()
    }
    let secret: String? =
      switch stamp.place {
      case .keyring: try await readKeyring()
      case .file:
        Files.exists(path)
          ? String(decoding: try Files.read(path), as: UTF8.self).trimmed.nonEmpty : nil
      }
    known = (stamp, secret)
    return secret
  }

  /// - Parameter session: The one that a rotation continues; `nil` for a sign-in.
  private func store(_ secret: String, in place: Place, session: String?, lock: Descriptor)
    async throws
  {
    switch place {
    case .file where session == nil || !Files.exists(path):
      try Files.write(Array(secret.utf8), to: path, durably: true)
    case .file:
      // In place, a rotation needs no free block and no flush.
      try Descriptor(updating: path).overwrite(with: Array(secret.utf8))
    case .keyring:
      // Only a sign-in may prompt for the keyring's password, never a rotation.
      if session != nil { _ = try await readKeyring() }
      do {
        try await Keyring.write(secret, for: key, label: label)
      } catch {
        throw await Self.isKeyringLocked() ? KeyringUnavailable.locked : .failed("\(error)")
      }
      try Files.remove(path)
    }
    let stamp = Stamp(place: place, session: session)
    try lock.overwrite(with: stamp.bytes)
    known = (stamp, secret)
  }

  private func readKeyring() async throws -> String? {
    let entry: Keyring.Entry
    do {
      await Keyring.start(on: try Bus.session())
      entry = try await Keyring.read(key)
    } catch {
      throw KeyringUnavailable.failed("\(error)")
    }
    if case .found(let secret) = entry { return secret }
    if await Self.isKeyringLocked() || entry == .locked { throw KeyringUnavailable.locked }
    return nil
  }

  private func preferredPlace() async throws -> Place {
    guard storage != .file else { return .file }
    if let bus = try? Bus.session(), await Keyring.start(on: bus) { return .keyring }
    guard storage == .auto else { throw KeyringUnavailable.failed("this session has none") }
    return .file
  }

  package static func isKeyringLocked() async -> Bool {
    let collection = BusObject(
      Keyring.busName, path: "/org/freedesktop/secrets/aliases/default",
      interface: "org.freedesktop.Secret.Collection")
    return await (try? Bus.session())?.property("Locked", of: collection)?.bool ?? false
  }
}
