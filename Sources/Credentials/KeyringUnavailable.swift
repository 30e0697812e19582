/// The keyring is locked or not there yet. That is something to wait for, never a sign-out.
package struct KeyringUnavailable: Error, CustomStringConvertible {
  package let isLocked: Bool
  package let description: String

  static let locked = KeyringUnavailable(
    isLocked: true, description: "the keyring is locked. Unlock it")

  static func failed(_ reason: String) -> KeyringUnavailable {
    KeyringUnavailable(
      isLocked: false,
      description:
        "the keyring is out of reach (\(reason)). Start it, or set secrets = file and run ckbell login"
    )
  }
}
