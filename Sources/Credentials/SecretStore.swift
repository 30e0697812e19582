import CloudKitClient
import CloudKitModel
import Configuration
import Diagnostics
import Platform

/// One account's secret, in the keyring or in a file that only the user can read.
///
/// The agent and any command may use it at once. They take turns through a lock file, which also
/// says where the secret is and changes with it, so an unchanged secret is not read again.
///
/// A web token changes with each request, and the keyring is too slow for that. So the latest token
/// is in the lock file, sealed with the one that the keyring has.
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
    /// The latest token, if the keyring has an earlier one.
    var sealed: [UInt8] = []

    private static let wordsSize = 64

    init(place: Place, session: String?) {
      self.place = place
      revision = [UInt8].random(count: 8).hexadecimal
      self.session = session ?? revision
    }

    init(reading lock: Descriptor) throws {
      lock.rewind()
      let bytes = try lock.read(atMost: 1 << 17)
      let words = String(decoding: bytes.prefix(Self.wordsSize), as: UTF8.self).split(
        separator: " "
      ).map(String.init)
      sealed = Array(bytes.dropFirst(Self.wordsSize))
      if words.count == 3 {
        place = Place(rawValue: words[0]) ?? .file
        session = words[1]
        revision = words[2]
      }
    }

    var bytes: [UInt8] {
      let words = Array("\(place.rawValue) \(session) \(revision)".utf8)
      return words
        + Array(repeating: UInt8(ascii: " "), count: max(Self.wordsSize - words.count, 0)) + sealed
    }
  }

  /// What the lock file holds after a sign-out.
  private static let signedOutMark = Array("signed-out".utf8)

  private static let keyringPause = Duration.seconds(3600)

  private let key: String
  private let label: String
  private let path: String
  private let storage: AgentSettings.SecretStorage
  private let locations: Locations
  private let clock = SystemClock()
  private let lock = AsyncLock()
  private var known: (stamp: Stamp, secret: String?)?
  /// What the keyring held when it was last read or written, and when this process last wrote it.
  private var inKeyring: String?
  private var lastKeyringWrite: Duration?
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
  package var isInUse: Bool { lock.isTaken }

  package func read() async throws -> String? { try await whileLocked(current) }

  /// Whether the user has signed out, as opposed to never having signed in.
  package var wasSignedOut: Bool {
    // It only chooses the words of a notice.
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
      do {
        try await rotate(to: next, after: stamp, lock: lock)
      } catch {
        // The reply is good, and the new token works from memory until it can be saved.
        Log.warning("\(label): the new web token could not be saved: \(error)")
      }
    }
  }

  private func rotate(to token: String, after old: Stamp, lock: Descriptor) async throws {
    guard storage != .file, old.place == .keyring, let inKeyring else {
      return try await store(token, in: .file, session: old.session, lock: lock)
    }
    var stamp = Stamp(place: .keyring, session: old.session)
    stamp.sealed = try SealingKey(secret: inKeyring).seal(token)
    try lock.overwrite(with: stamp.bytes)
    known = (stamp, token)
    if let lastKeyringWrite, clock.uptime - lastKeyringWrite < Self.keyringPause { return }
    lastKeyringWrite = clock.uptime
    try await store(token, in: .keyring, session: old.session, lock: lock)
  }

  private func whileLocked<Value>(_ body: @MainLoop (Descriptor) async throws -> Value) async throws
    -> Value
  {
    try await lock.withLock {

      if known == nil || !Files.exists(path + ".lock") {
        try locations.makeState()
        try Files.makeDirectory(Files.parent(of: path))
      }
      let lock = try Descriptor(updating: path + ".lock")
      let deadline = clock.uptime + .seconds(90)
      while !lock.tryLock() {
        guard clock.uptime < deadline else {
          throw CredentialFault.lockHeld(path: lock.name)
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
      case .keyring: try await latestToken(sealedAs: stamp.sealed)
      case .file:
        Files.exists(path)
          ? String(decoding: try Files.read(path), as: UTF8.self).trimmed.nonEmpty : nil
      }
    known = (stamp, secret)
    return secret
  }

  /// A seal that does not open is older than the keyring's token, which a crash can bring about.
  private func latestToken(sealedAs sealed: [UInt8]) async throws -> String? {
    if let inKeyring, let token = try SealingKey(secret: inKeyring).open(sealed) { return token }
    inKeyring = try await readKeyring()
    return try inKeyring.map { try SealingKey(secret: $0).open(sealed) ?? $0 }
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
      inKeyring = secret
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
