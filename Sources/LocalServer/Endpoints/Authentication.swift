import CloudKitModel
import Platform

/// Who sent a request.
enum Caller {
  /// An API token alone.
  case world
  case user(String, session: Int64)
  case serverKey(user: String)
  /// The web console, which no role limits.
  case console(user: String)

  var user: String? {
    switch self {
    case .world: nil
    case .user(let name, _), .serverKey(let name), .console(let name): name
    }
  }
}

extension LocalCloud {
  /// Accounts need no registering: every name has a user.
  package static func userRecordName(of name: String) -> String {
    "_" + sha256(Array(name.utf8)).prefix(16).hexadecimal
  }

  func authenticate(_ request: HTTPRequest, in space: Space) throws -> Caller {
    let parameters = request.url.parameters
    if let keyID = request.headers["x-apple-cloudkit-request-keyid"] {
      guard parameters["ckAPIToken"] == nil, isSigned(request, keyID: keyID) else {
        throw CloudKitError(.authenticationFailed, "Authentication failed")
      }
      return .serverKey(user: Self.userRecordName(of: "key " + keyID))
    }
    guard let apiToken = parameters["ckAPIToken"]?.nonEmpty,
      options.apiToken == nil || options.apiToken == apiToken
    else {
      throw CloudKitError(.authenticationFailed, "Authentication failed, check the API token")
    }
    guard let webToken = (parameters["ckWebAuthToken"] ?? parameters["ckSession"])?.nonEmpty else {
      return .world
    }
    let binding = Self.binding(of: request, in: space)
    // A plain name signs that user in, which spares scripts the browser.
    guard webToken.contains("__") else {
      let user = Self.userRecordName(of: webToken)
      return .user(user, session: try startSession(for: user, binding: binding))
    }
    guard let caller = try caller(with: webToken, binding: binding) else {
      if faults.lapsed401 { throw CloudKitError(.authenticationFailed, "Authentication failed") }
      throw signInRequired(request, in: space)
    }
    return caller
  }

  /// `nil` for a web token that is forged, expired or used up.
  private func caller(with token: String, binding: String) throws -> Caller? {
    let numbers = token.split(separator: "_").prefix(2).compactMap { Int64($0) }
    guard numbers.count == 2 else { return nil }
    let session = numbers[0]
    let serial = numbers[1]
    guard token == webToken(session: session, serial: serial),
      let (user, latestSerial) = try store.database.first(
        "SELECT user, serial FROM sessions WHERE id = \(session) AND binding = \(binding)",
        { ($0.text(), $0.integer()) })
    else { return nil }
    let isUsedUp = faults.singleUseTokens && serial != latestSerial
    return isUsedUp ? nil : .user(user, session: session)
  }

  func signInRequired(_ request: HTTPRequest, in space: Space) -> CloudKitError {
    var error = CloudKitError(.authenticationRequired, "request needs authorization")
    error.redirectURL =
      "\(request.url.origin)/sign-in?oauth_token=\(Self.binding(of: request, in: space))"
    return error
  }

  func startSession(for user: String, binding: String) throws -> Int64 {
    try store.database.run("INSERT INTO sessions (user, binding) VALUES (\(user), \(binding))")
    return store.database.lastRowID
  }

  func nextWebToken(session: Int64) throws -> String? {
    try store.database.first(
      "UPDATE sessions SET serial = serial + 1 WHERE id = \(session) RETURNING serial"
    ) { webToken(session: session, serial: $0.integer()) }
  }

  /// Shaped like Apple's, with the `+`, `/` and `=` that a client must encode.
  private func webToken(session: Int64, serial: Int64) -> String {
    "\(session)__\(serial)__\(store.signature(of: "\(session) \(serial)"))__a+b/cQ=="
  }

  /// A web token works only with the API token and the container that produced it.
  private static func binding(of request: HTTPRequest, in space: Space) -> String {
    "OATTKN" + fingerprint("\(request.url.parameters["ckAPIToken"] ?? "") \(space.container)")
  }

  private func isSigned(_ request: HTTPRequest, keyID: String) -> Bool {
    guard let key = options.serverKeys[keyID],
      let date = request.headers["x-apple-cloudkit-request-iso8601date"],
      let time = Timestamp(iso8601: date), time.iso8601 == date,
      abs((time - now).milliseconds) <= 600_000,
      let signature = request.headers["x-apple-cloudkit-request-signaturev1"].flatMap(
        [UInt8].init(base64:))
    else { return false }
    // Sources disagree on whether an empty body is hashed.
    var hashes = [sha256(request.body).base64]
    if request.body.isEmpty { hashes = faults.strictSignatures ? [""] : hashes + [""] }
    return hashes.contains {
      key.verifies(signature, of: Array("\(date):\($0):\(request.url.target)".utf8))
    }
  }
}
