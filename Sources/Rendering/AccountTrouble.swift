import Vocabulary

/// Why nothing arrives from an account or a subscription, in the words that the banners, the tray and the
/// window share.
package enum AccountTrouble: Sendable {
  case outOfReach, signedOut, blocked, waitsForKeyring

  /// `nil` for a state that is none.
  package init?(_ state: ServiceState, cause: StateCause? = nil) {
    switch state {
    case .offline: self = .outOfReach
    case .signedOut: self = .signedOut
    case .blocked: self = .blocked
    case .starting where cause == .keyring: self = .waitsForKeyring
    case .starting, .connected, .polling, .unknown: return nil
    }
  }

  package func title(for name: String) -> String {
    switch self {
    case .outOfReach: localized("{name} is out of reach", ["name": name])
    case .signedOut: localized("{name} is signed out", ["name": name])
    case .blocked: localized("{name} needs attention", ["name": name])
    case .waitsForKeyring: localized("{name} waits for the keyring", ["name": name])
    }
  }
}
