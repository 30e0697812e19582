extension CloudKitError {
  /// What an error tells of the request. This is the one place where codes are sorted.
  package enum Meaning: Sendable {
    /// The record, its type or its zone does not exist.
    case gone
    /// The server has not carried the request out, and would refuse it again.
    case refused
    /// It has not carried it out, for want of a sign-in or a key.
    case notSignedIn
    /// It has not carried it out, and asks for a pause.
    case throttled
    /// It is busy, and may have carried it out all the same.
    case busy
    /// It tells nothing.
    case unknown
  }

  package var meaning: Meaning {
    switch code {
    case .notFound, .zoneNotFound: .gone
    case .badRequest, .atomicError, .accessDenied, .conflict, .exists, .validatingReference,
      .quotaExceeded:
      .refused
    case .authenticationFailed, .authenticationRequired: .notSignedIn
    case .throttled: .throttled
    case .tryAgainLater, .zoneBusy: .busy
    // Apple documents no status for the last, and a code of the future may mean anything.
    case .internalError, .changeTokenExpired: .unknown
    default: .unknown
    }
  }

  /// Whether the server said no to this request, and asking again would not help.
  package var isRefusal: Bool { retryAfter == nil && (meaning == .refused || meaning == .gone) }

  /// Whether the same request may succeed later, with no change on this side.
  package var isRetryable: Bool { !isRefusal && meaning != .notSignedIn }

  package var showsNothingWasWritten: Bool {
    switch meaning {
    case .gone, .refused, .notSignedIn, .throttled: true
    case .busy, .unknown: false
    }
  }

  /// This error as the body of a reply with `status`. A server that has failed is not believed when it
  /// also says that it refused.
  package func asAnswered(withStatus status: Int) -> CloudKitError {
    guard status >= 500, showsNothingWasWritten else { return self }
    var error = self
    error.code = meaning == .throttled ? .tryAgainLater : .internalError
    error.reason = "status \(status) with \(code.rawValue): \(reason)"
    return error
  }
}
