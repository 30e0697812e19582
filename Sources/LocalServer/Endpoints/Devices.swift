import CloudKitModel
import Platform

extension APICall {
  /// `tokens/create` and `tokens/register`.
  func issueToken(isNew: Bool) throws -> JSON {
    if cloud.faults.refuseTokens {
      throw CloudKitError(.accessDenied, "this endpoint is deprecated")
    }
    let user = try signedInUser()
    guard let environment = ContainerEnvironment(named: body["apnsEnvironment"]) else {
      throw CloudKitError(.badRequest, "apnsEnvironment must be development or production")
    }
    var token = [UInt8].random(count: 32).hexadecimal
    var created = cloud.now
    if !isNew {
      guard
        let known = try store.devices(at: cloud.now, where: "token = \(body["apnsToken"].string)")
          .first
      else { throw CloudKitError(.badRequest, "unknown apnsToken") }
      token = known.token
      created = known.created
    }
    try store.save(
      StoredDevice(
        token: token, space: space.key, user: user, client: clientID ?? "", created: created))
    return [
      "apnsEnvironment": environment, "apnsToken": token,
      "webcourierURL":
        "\(request.url.origin)/aps?tok=\(token)&ttl=\(StoredDevice.lifetime.components.seconds)",
    ]
  }
}

extension LocalCloud {
  /// `GET /aps`, which hangs until there is a push.
  func poll(_ request: HTTPRequest) async throws -> HTTPResponse {
    guard request.method == "GET" else { return HTTPResponse(status: 405) }
    guard let token = request.url.parameters["tok"], !faults.refuseTokens,
      try !store.devices(at: now, where: "token = \(token)").isEmpty
    else { return HTTPResponse(status: 410) }
    guard !faults.emptyReplies else { return HTTPResponse() }
    let limit = faults.idleAfter > .zero ? faults.idleAfter : nil
    if let push = await courier.next(for: token, within: limit) { return HTTPResponse(json: push) }
    switch faults.idleReply {
    case .empty: return HTTPResponse()
    case .object: return HTTPResponse(json: JSON.object([:]))
    case .notFound: return HTTPResponse(status: 404)
    case .timeout: return HTTPResponse(status: 408)
    case .close:
      var response = HTTPResponse()
      response.delivery = .hangUp
      return response
    }
  }
}
