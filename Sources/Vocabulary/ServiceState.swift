import CloudKitModel

/// What an account or a subscription is doing.
package enum ServiceState: String, Sendable, JSONRepresentable {
  case starting, connected, polling, offline, blocked
  case signedOut = "signed-out"
  /// One that only a newer agent has.
  case unknown
}

/// Why an account is in its state, where the remedy depends on that.
package enum StateCause: String, Sendable, JSONRepresentable {
  case keyring
  case noTopic = "no-topic"
}
