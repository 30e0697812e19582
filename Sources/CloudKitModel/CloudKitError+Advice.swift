extension CloudKitError {

  /// The description, with the wait that the server asks for and the id by which Apple finds the request.
  package var inFull: String {
    let wait = retryAfter.map {
      "it asks for a wait of " + Duration.seconds(($0.milliseconds + 999) / 1000).text
    }
    return [description, wait, uuid.map { "request " + $0.shortened(to: 80) }].compactMap(\.self)
      .joined(separator: "; ")
  }

  /// What to do about a server that is busy.
  package static let busyAdvice: String =
    "The server is limiting requests, and ckbell waits as long as it asks. If this lasts, raise poll-interval and check-interval"

  /// What to do about `ACCESS_DENIED` for a write to a record of `type`.
  package static func permissionAdvice(type: String?, in database: DatabaseScope) -> String {
    switch database {
    case .public:
      "By default only a record's creator may write it. In Apple's console, make a security role such as Moderator, "
        + "grant it write on \(type ?? "the record type"), and tick it on your own user record"
    case .shared: "This share is read-only for you. Ask its owner to let you make changes"
    case .private: "Check the account with: ckbell doctor"
    }
  }
}
