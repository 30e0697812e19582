import CloudKitModel
import FoundationEssentials
import Platform

/// One authenticated request to one database.
@MainLoop
struct APICall {
  /// The most operations in a request, and the most records in a reply.
  static let batchLimit = 200

  let cloud: LocalCloud
  let request: HTTPRequest
  let space: Space
  let scope: DatabaseScope
  let caller: Caller
  let body: JSON

  var store: ServerStore { cloud.store }
  var clientID: String? { request.url.parameters["clientId"] ?? body["clientId"].string }

  /// Throws for an API token alone, which may only read the public database.
  func signedInUser() throws -> String {
    guard let user = caller.user else { throw cloud.signInRequired(request, in: space) }
    return user
  }

  /// The entries under `key`, of which there must be 1 to 200.
  func batch(_ key: String) throws -> [JSON] {
    guard let entries = body[key].array ?? body[key].object.map({ [.object($0)] }),
      (1...Self.batchLimit).contains(entries.count)
    else { throw CloudKitError(.badRequest, "\(key) must hold 1 to \(Self.batchLimit) entries") }
    return entries
  }

  func resultsLimit(in options: JSON) -> Int {
    let asked = options["resultsLimit"].integer ?? body["resultsLimit"].integer ?? .max
    return max(1, min(Int(asked), Self.batchLimit))
  }

  /// The zone that `id` names for this caller; the default zone when it is absent.
  func zone(_ id: JSON) throws -> StoredZone {
    let zone = ZoneID(json: id) ?? .default
    let owner =
      switch scope {
      case .public: ""
      case .private: try signedInUser()
      case .shared: zone.owner ?? "nobody"
      }
    let isSharedDefaultZone = scope == .shared && zone.isDefault
    guard !isSharedDefaultZone,
      let found = try store.zone(named: zone.name, owner: owner, in: space),
      try mayRead(found)
    else {
      var error = CloudKitError(.zoneNotFound, "Zone does not exist")
      error.zone = zone
      throw error
    }
    return found
  }

  private func mayRead(_ zone: StoredZone) throws -> Bool {
    try scope != .shared || store.participants(of: zone).contains(signedInUser())
  }

  /// One entry of a reply: what `body` returns, or its error with `identity` added.
  func entry(for identity: JSON, _ body: () throws -> JSON) throws -> JSON {
    do {
      return try body()
    } catch let error as CloudKitError {
      return .object((error.json.object ?? [:]).merging(identity.object ?? [:]) { $1 })
    }
  }

  fileprivate func handler(for route: String) -> (@MainLoop () throws -> JSON)? {
    switch route {
    case "GET users/caller", "GET users/current": { ["userRecordName": try signedInUser()] }
    case "POST tokens/create": { try issueToken(isNew: true) }
    case "POST tokens/register": { try issueToken(isNew: false) }
    case "POST records/lookup": lookupRecords
    case "POST records/query": queryRecords
    case "POST records/modify": modifyRecords
    case "POST assets/upload": prepareUploads
    case "POST changes/database": databaseChanges
    case "POST changes/zone": zoneChanges
    case "GET zones/list": listZones
    case "POST zones/lookup": lookupZones
    case "POST zones/modify": modifyZones
    case "GET subscriptions/list": listSubscriptions
    case "POST subscriptions/lookup": lookupSubscriptions
    case "POST subscriptions/modify": modifySubscriptions
    default: nil
    }
  }
}

extension LocalCloud {
  /// `/database/1/{container}/{environment}/{database}/…` and `/device/1/{container}/{environment}/…`.
  func callAPI(_ request: HTTPRequest, path: [String]) throws -> HTTPResponse {
    let isDevice = path[0] == "device"
    // Some clients ask for the token routes below /database, with no database named. Apple answers 405.
    let namesDatabase = !isDevice && path.dropFirst(4).first != "tokens"
    let action = path.dropFirst(namesDatabase ? 5 : 4).joined(separator: "/")
    let wrongMethod = HTTPResponse(
      status: 405, json: CloudKitError(.badRequest, "method not allowed"))
    if action.hasPrefix("tokens/"), !isDevice || request.method != "POST" { return wrongMethod }
    guard path.count > (isDevice ? 4 : 5), path[1] == "1",
      let space = Space(key: "\(path[2])/\(path[3])"),
      let scope = isDevice ? .public : DatabaseScope(rawValue: path[4])
    else {
      throw CloudKitError(.badRequest, "the path names no container, environment and database")
    }
    if faults.throttle > .zero {
      throw CloudKitError(.throttled, "slow down", retryAfter: max(faults.throttle, .seconds(1)))
    }
    let caller = try authenticate(request, in: space)
    if scope != .public, case .serverKey = caller {
      throw CloudKitError(.accessDenied, "a server key reaches only the public database")
    }
    let call = APICall(
      cloud: self, request: request, space: space, scope: scope, caller: caller,
      body: try Self.body(of: request))
    if scope != .public { _ = try call.signedInUser() }
    guard let handler = call.handler(for: "\(request.method) \(action)"),
      isDevice == action.hasPrefix("tokens/")
    else {
      if ["GET", "POST"].contains(where: { call.handler(for: "\($0) \(action)") != nil }) {
        return wrongMethod
      }
      throw CloudKitError(.notFound, "there is no route \(action)")
    }
    var response: HTTPResponse
    do { response = HTTPResponse(json: try handler()) } catch  where faults.tokensInErrors {
      response = HTTPResponse(failure: error)
    }
    response.headers["x-apple-cloudkit-version"] = "1.0"
    response.headers["x-apple-request-uuid"] = UUID().uuidString.lowercased()
    if case .user(_, let session) = caller {
      response.headers["x-apple-cloudkit-web-auth-token"] = try nextWebToken(session: session)
    }
    return response
  }

  private static func body(of request: HTTPRequest) throws -> JSON {
    do {
      return request.body.isEmpty ? .null : try JSON(parsing: request.body)
    } catch {
      throw CloudKitError(.badRequest, "the body is not JSON: \(error)")
    }
  }
}
