import CloudKitModel
import FoundationEssentials
import Platform

/// A strict stand-in for CloudKit Web Services: it refuses what Apple refuses, and loses what
/// Apple loses.
@MainLoop
package final class LocalCloud {
  /// How a sign-in ends. Apple's console fixes that on the API token.
  package enum Callback {
    /// The page posts the web token to the window that opened it.
    case postMessage
    case redirect(WebAddress)
  }

  package struct Options {
    /// Holds the database. With none, everything is kept in memory.
    package var directory: String?
    /// The only API token to accept; any when `nil`.
    package var apiToken: String?
    /// Without one, types and fields come into being on first use, and every field is indexed.
    package var schema: ContainerSchema?
    /// Server-to-server keys by their ids.
    package var serverKeys: [String: VerifyingKey] = [:]
    package var callback: Callback = .postMessage

    package init() {}
  }

  let options: Options
  let store: ServerStore
  let courier: PushQueues
  let clock: any Timekeeper
  package private(set) var faults = Faults()
  /// The custom roles, by user record name.
  var roles: [String: Set<String>] = [:]
  /// When each subscription that was saved under `delay-subscriptions` becomes active.
  var activations: [String: Duration] = [:]

  package init(options: Options = Options(), clock: any Timekeeper = SystemClock()) throws {
    self.options = options
    self.clock = clock
    store = try ServerStore(path: options.directory.map { $0 + "/server.sqlite" } ?? ":memory:")
    courier = PushQueues(clock: clock)
  }

  var now: Timestamp { clock.now + faults.clockAhead - faults.clockBehind }

  /// Applies a fault setting, `NAME` or `NAME=VALUE`.
  package func inject(_ setting: String) throws {
    switch try faults.apply(setting) {
    case .signIn: try store.database.run("DELETE FROM sessions")
    case .syncTokens: try store.expireSyncTokens()
    case .deviceTokens:
      try store.database.run("DELETE FROM devices")
      courier.forgetAll()
    case nil: break
    }
    if faults.emptyReplies || faults.captivePortal { courier.endPolls() }
  }

  package func respond(to request: HTTPRequest) async -> HTTPResponse {
    var response: HTTPResponse
    do {
      response = try await route(request)
    } catch {
      response = HTTPResponse(failure: error)
    }
    response.date = now
    guard request.url.segments.first != "local" else { return response }
    if faults.latency > .zero { await clock.sleep(for: faults.latency) }
    if faults.bandwidth > 0, case .atOnce = response.delivery {
      response.delivery = .paced(bytesPerSecond: faults.bandwidth)
    }
    return response
  }

  private func route(_ request: HTTPRequest) async throws -> HTTPResponse {
    let path = request.url.segments
    try refuseOtherOrigins(request, isLinkAllowed: ["sign-in", "assets", nil].contains(path.first))
    switch path.first {
    case "database", "device", "aps":
      if path.first == "aps" ? faults.hangCourier : faults.hangAPI { await Wakeup().wait() }
      try Task.checkCancellation()
      if faults.captivePortal {
        return HTTPResponse(title: "Wi-Fi", "<h1>Sign in to this network</h1>")
      }
      return try await path.first == "aps" ? poll(request) : callAPI(request, path: path)
    case "assets": return try transferAsset(request, path: path)
    case "sign-in": return try SignInPage(cloud: self).respond(to: request)
    case "local": return try control(request, action: path.dropFirst().joined(separator: "/"))
    default: return try Console(cloud: self).respond(to: request, path: path)
    }
  }

  /// The server asks for no password, so a web page must not be able to drive it: neither from
  /// another origin, nor through a host name that it points at this machine.
  private func refuseOtherOrigins(_ request: HTTPRequest, isLinkAllowed: Bool) throws {
    let hasOtherOrigin = request.headers["origin"].map { $0 != request.url.origin } ?? false
    let isFromOtherSite = ["cross-site", "same-site"].contains(request.headers["sec-fetch-site"])
    let isLink = request.method == "GET" && request.headers["sec-fetch-dest"] == "document"
    let isAllowed = !(hasOtherOrigin || isFromOtherSite) || (isLink && isLinkAllowed)
    guard request.url.isLoopback, isAllowed else {
      throw CloudKitError(.accessDenied, "other web origins may not use this server")
    }
  }

  /// The routes that Apple's service does not have.
  private func control(_ request: HTTPRequest, action: String) throws -> HTTPResponse {
    let body = String(decoding: request.body, as: UTF8.self)
    switch (request.method, action) {
    case ("GET", "faults"): return HTTPResponse(json: faults.json)
    case ("POST", "faults"):
      do {
        for setting in body.split(separator: "&") {
          try inject(WebAddress.decoded(setting.trimmed))
        }
      } catch let error as Faults.SettingError {
        throw CloudKitError(.badRequest, error.description)
      }
      return HTTPResponse(json: faults.json)
    case ("POST", "share"):
      let form = WebAddress.parameters(in: body)
      guard
        let space = Space(
          key: "\(form["container"] ?? "")/\(form["environment"] ?? "development")"),
        let owner = form["owner"], let name = form["zone"], let user = form["with"]
      else { throw CloudKitError(.badRequest, "send container, owner, zone and with") }
      guard
        let zone = try store.zone(named: name, owner: Self.userRecordName(of: owner), in: space),
        !zone.id.isDefault
      else { throw CloudKitError(.zoneNotFound, "\(owner) has no custom zone \(name)") }
      try share(zone, with: user, called: form["name"], ownerName: form["owner-name"])
      return HTTPResponse(json: ["zoneID": zone] as JSON)
    case ("POST", "roles"):
      guard let user = request.form["user"], let role = request.form["role"] else {
        throw CloudKitError(.badRequest, "send user and role")
      }
      do { try give(role: role, to: user) } catch {
        throw CloudKitError(.badRequest, error.description)
      }
      return HTTPResponse(json: ["user": user, "role": role] as JSON)
    default: throw CloudKitError(.notFound, "there is no route /local/\(action)")
    }
  }
}

extension HTTPResponse {
  init(failure error: any Error) {
    var failure = error as? CloudKitError ?? CloudKitError(.internalError, "\(error)")
    failure.uuid = UUID().uuidString.lowercased()
    self.init(status: failure.code.httpStatus, json: failure)
  }
}
