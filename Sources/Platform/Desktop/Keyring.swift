internal import CSecret

/// The session's Secret Service, through libsecret. Entries are found by one key of ours.
package enum Keyring {
  package enum Entry: Sendable, Equatable {
    case found(String)
    case missing
    case locked
  }

  package static let busName: String = "org.freedesktop.secrets"

  private static let worker = Worker(name: "libsecret")

  /// Whether this session has a keyring, which is started if need be. The bus cannot start KWallet
  /// by the standard name, only by one of its own, which depends on its release.
  @MainLoop @discardableResult
  package static func start(on bus: Bus) async -> Bool {
    if await bus.owner(of: busName) != nil { return true }
    if await bus.canStart(busName) { return true }
    for name in ["org.kde.secretservicecompat", "org.kde.kwalletd6"] {
      try? await bus.start(name)
      if await bus.owner(of: busName) != nil { return true }
    }
    return false
  }

  /// Never prompts the user to unlock.
  package static func read(_ key: String) async throws -> Entry {
    try await withAttributes(of: key) { attributes in
      let flags = SecretSearchFlags(rawValue: SECRET_SEARCH_LOAD_SECRETS.rawValue)
      let list = try checked { secret_password_searchv_sync(nil, attributes, flags, nil, $0) }
      defer { g_list_free_full(list, g_object_unref) }
      guard let item = list?.pointee.data else { return .missing }
      guard let value = secret_item_get_secret(item.assumingMemoryBound(to: SecretItem.self)) else {
        return .locked
      }
      defer { secret_value_unref(.init(value)) }
      return secret_value_get_text(value).map { .found(String(cString: $0)) } ?? .missing
    }
  }

  /// On a desktop, a locked keyring prompts the user.
  package static func write(_ secret: String, for key: String, label: String) async throws {
    try await withAttributes(of: key) { attributes in
      let stored = try checked {
        secret_password_storev_sync(nil, attributes, nil, label, secret.withoutNUL, nil, $0)
      }
      guard stored != 0 else { throw PlatformError("the keyring was not unlocked") }
    }
  }

  package static func remove(_ key: String) async throws {
    try await withAttributes(of: key) { attributes in
      _ = try checked { secret_password_clearv_sync(nil, attributes, nil, $0) }
    }
  }

  private static func withAttributes<Value: Sendable>(
    of key: String, _ body: @escaping @Sendable (OpaquePointer?) throws -> Value
  ) async throws -> Value {
    try await worker.run {
      let attributes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)
      defer { g_hash_table_unref(attributes) }
      for (name, value) in ["application": "ckbell", "key": key] {
        g_hash_table_insert(attributes, g_strdup(name), g_strdup(value))
      }
      do {
        return try body(attributes)
      } catch {
        // The session belongs to one run of the service, so start a new one next time.
        secret_service_disconnect()
        throw error
      }
    }
  }
}
