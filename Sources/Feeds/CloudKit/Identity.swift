import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Diagnostics
import Inbox
import Platform

/// Asks the server who an account is, and says what the user must do when it refuses.
@MainLoop
struct Identity {
  private struct NotSignedIn: Error, CustomStringConvertible {
    var description: String { "nobody is signed in" }
  }

  let context: FeedContext
  let settings: CloudKitSettings
  let container: Container

  /// The user's record name; `nil` for a server key or an API token alone.
  func user() async throws -> String? { try await notingServerTime(askForUser) }

  func notingServerTime<Value>(_ body: @MainLoop () async throws -> Value) async rethrows -> Value {
    let before = container.serverTime
    defer {
      if let time = container.serverTime, time != before { context.ledger.noteServerTime(time) }
    }
    return try await body()
  }

  /// `nil` for an error that is not about who the account is.
  func status(after error: any Error) -> AccountStatus? {
    let login = "Run: ckbell login \(context.account.name)"
    switch (error, (error as? CloudKitError)?.code) {
    case (is NotSignedIn, _): return AccountStatus(.signedOut, "\(error). \(login)")
    case (_, .authenticationRequired):
      return AccountStatus(.signedOut, "the sign-in has expired. \(login)")
    case (_, .authenticationFailed):
      let advice =
        settings.usesServerKey
        ? "Check key-id, key-file, container and environment"
        : "Check api-token, container and environment, and in Apple's console that the token's Allowed Origins is any domain"
      return AccountStatus(.blocked, "\(error). \(advice)")
    default: return nil
    }
  }

  private func askForUser() async throws -> String? {
    do {
      guard settings.usesServerKey else { return try await container.currentUser() }
      // Sources disagree on whether a key may ask who it is, and on how a GET is signed.
      _ = try await container.database(.public).syncToken(of: .default)
    } catch let error as CloudKitError
      where error.code == .authenticationRequired && !settings.usesServerKey
    {
      if try await context.secrets?.read() != nil { throw error }
      let needsUser =
        context.subscriptions.isEmpty
        || context.subscriptions.contains { $0.source.database != .public }
      if needsUser { throw NotSignedIn() }
    } catch let error as CloudKitError
      where settings.usesServerKey && error.meaning != .notSignedIn && !error.isTransient
    {
      Log.info("the key may not look up zones: \(error)", account: context.account.name)
    }
    return nil
  }
}
