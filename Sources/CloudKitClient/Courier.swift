import CloudKitModel
import Platform

/// A device's token, and where its pushes wait. Whoever has either can take them, so both are
/// secrets.
public struct DeviceToken: Sendable, Hashable, JSONRepresentable {
  public let token: String
  public let courierURL: WebAddress

  public init?(json: JSON) {
    guard let token = json["apnsToken"].string,
      let url = json["webcourierURL"].string.flatMap({ WebAddress($0) })
    else { return nil }
    self.token = token
    courierURL = url
  }

  public var json: JSON { ["apnsToken": token, "webcourierURL": courierURL.text] }

  /// How long the token is thought to live.
  public var lifetime: Duration {
    .seconds(min(max(courierURL.parameters["ttl"].flatMap { Int($0) } ?? 43_200, 2), 604_800))
  }
}

extension Container {
  public func createDeviceToken() async throws -> DeviceToken {
    guard let token = DeviceToken(json: try await callTokens("create", token: nil)) else {
      throw unexpectedReply
    }
    _ = try address(token.courierURL.text)
    return token
  }

  /// Ties the token to this container and the current user. The reply is undocumented, so nothing
  /// is required of it.
  public func register(_ device: DeviceToken) async throws {
    _ = try await callTokens("register", token: device.token)
  }

  private func callTokens(_ action: String, token: String?) async throws -> JSON {
    try await call(
      service: "device", "tokens/\(action)",
      body: ["apnsEnvironment": environment, "clientId": clientID, "apnsToken": token],
      isRepeatable: true)
  }
}

/// The long poll that delivers pushes. Each is handed out once, so a lost reply is a lost push.
@MainLoop
public struct Courier {
  public enum Reply: Sendable {
    case push(PushNotification)
    /// The server ended the poll with nothing to say.
    case empty
    case unreadable(PushNotification.DecodingError)
    /// The token is unknown or has expired.
    case refused
  }

  private let transport: any HTTPTransport

  /// - Parameter transport: Not the container's. One connection that serves two of Apple's hosts
  ///   is answered with 421.
  public init(transport: any HTTPTransport) { self.transport = transport }

  /// Waits for the next reply, for as long as it takes. `mayHaveLostPush` says that the request
  /// was repeated after its connection broke.
  public func poll(_ device: DeviceToken) async throws -> (reply: Reply, mayHaveLostPush: Bool) {
    try await poll(device) { false }
  }

  /// Nobody has recorded how Apple ends an idle poll. So once the poll `wasHeld` for a while, any
  /// of the usual ways to end one counts as empty.
  package func poll(_ device: DeviceToken, wasHeld: () -> Bool) async throws -> (
    reply: Reply, mayHaveLostPush: Bool
  ) {
    do {
      let response = try await transport.send(
        HTTPRequest(for: .courier, "GET", device.courierURL), limit: PushNotification.sizeLimit)
      if wasHeld(), [404, 408, 504].contains(response.status) {
        return (.empty, response.wasRepeated)
      }
      let reply = try Self.reply(in: response, from: device.courierURL)
      if wasHeld(), case .unreadable(.notCloudKit) = reply { return (.empty, response.wasRepeated) }
      return (reply, response.wasRepeated)
    } catch is ConnectionClosed where wasHeld() {
      return (.empty, true)
    } catch is SizeLimitError {
      return (.unreadable(.tooLarge), true)
    }
  }

  private static func reply(in response: HTTPResponse, from server: WebAddress) throws -> Reply {
    if response.isSuccess {
      guard let first = response.firstVisibleByte else { return .empty }
      if first == UInt8(ascii: "<") {
        throw Container.UnexpectedReply(server: server, status: response.status)
      }
      do { return .push(try PushNotification(parsing: response.body)) } catch {
        return .unreadable(error)
      }
    }
    if [400, 401, 403, 404, 410].contains(response.status) { return .refused }
    let stated = (try? JSON(parsing: response.body)).flatMap(CloudKitError.init(json:))
    throw CloudKitError(
      .tryAgainLater, "\(server) answered a poll with status \(response.status)",
      retryAfter: stated?.retryAfter ?? response.retryAfter)
  }
}
