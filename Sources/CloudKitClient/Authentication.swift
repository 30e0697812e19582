import CloudKitModel
import Platform

/// How a client proves who it is.
public enum Authentication: Sendable {
  /// An API token, with the user's web token where there is one.
  case apiToken(String, user: (any WebTokenStore)?)
  /// A server-to-server key, which reaches the public database only.
  case serverKey(id: String, SigningKey)
}

/// Keeps a web token, which the server replaces in every reply.
@MainLoop
public protocol WebTokenStore: AnyObject, Sendable {
  /// Runs `request` with the current token, and keeps the next one that it returns.
  ///
  /// Apple documents a token as dead after one use, so only one request may run at a time.
  func exchange(_ request: @MainLoop (String?) async throws -> String?) async throws
}

/// A web token that lasts as long as the process.
@MainLoop
public final class TransientWebToken: WebTokenStore {
  public private(set) var token: String
  private let lock = AsyncLock()

  public init(_ token: String) { self.token = token }

  public func exchange(_ request: @MainLoop (String?) async throws -> String?) async throws {
    try await lock.withLock { token = try await request(token) ?? token }
  }
}

extension HTTPRequest {
  /// Adds the headers of a server-to-server signature.
  mutating func sign(keyID: String, key: SigningKey, at time: Timestamp, hashesEmptyBody: Bool)
    throws
  {
    let hash = body.isEmpty && !hashesEmptyBody ? "" : sha256(body).base64
    let message = "\(time.iso8601):\(hash):\(url.target)"
    headers["x-apple-cloudkit-request-keyid"] = keyID
    headers["x-apple-cloudkit-request-iso8601date"] = time.iso8601
    headers["x-apple-cloudkit-request-signaturev1"] = try key.sign(Array(message.utf8)).base64
  }
}
