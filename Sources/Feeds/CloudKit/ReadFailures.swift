import CloudKitModel
import Configuration
import Platform

/// Keeps a failed read to the subscriptions that need it, unless it concerns the whole account.
@MainLoop
struct ReadFailures {
  let account: AccountSettings
  let isUser: Bool
  let clock: any Timekeeper
  /// Throws if the account as a whole is out of service.
  let checkAccount: @MainLoop () async throws -> Void

  /// Returns if `error` concerns only what was asked for, and throws if it concerns the account.
  func rethrowIfAccountWide(_ error: any Error) async throws {
    try Task.checkCancellation()
    if error is DatabaseError { throw error }
    if let error = error as? CloudKitError {
      if error.isRefusal { return }
      // With nobody signed in, a call for a sign-in only says that the world may not read this.
      if error.code == .authenticationRequired, !isUser { return }
      if error.meaning == .notSignedIn || error.retryAfter != nil { throw error }
    }
    try await checkAccount()
  }

  func note(_ error: any Error, in zone: ZoneID?, for failed: [FollowedSubscription]) {
    // Requests take turns, so one that hangs is tried again less often.
    let cap = error is DeadlineError ? account.checkInterval : account.pollInterval
    for subscription in failed {
      subscription.readFailures[zone] = .failed(zone, error)
      subscription.planRetry(upTo: cap, on: clock)
    }
  }
}
