import CloudKitModel
import Configuration
import Inbox
import Platform

/// Tells whose secret an ntfy account has, so that one user never sees another's history.
@MainLoop
struct NtfyUser {
  private static let note = "access token"

  let ledger: Ledger
  let account: AccountSettings

  /// A password comes with its user's name. The server is asked about a token only once.
  func name(for secret: String?, asking client: NtfyClient) async throws -> String? {
    guard let secret else { return nil }
    if let (name, _) = secret.halves(around: ":") { return name }
    if let known = try ledger.user(of: account, whose: Self.note, is: fingerprint(secret).json) {
      return known
    }
    return try await client.userName() ?? fingerprint(secret)
  }

  static func remember(_ secret: String?, of profile: Profile, in transaction: Transaction) throws {
    guard let secret, !secret.contains(":") else { return }
    try transaction.setNote(note, of: profile, to: fingerprint(secret).json)
  }
}
