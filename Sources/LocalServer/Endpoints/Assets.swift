import CloudKitModel
import Platform

extension APICall {
  func prepareUploads() throws -> JSON {
    _ = try signedInUser()
    let permit =
      cloud.permit(for: "upload", lasting: .seconds(900))
      + (try zone(body["zoneID"]).isPublic ? "" : "&private=1")
    let tokens = try batch("tokens").map { token -> JSON in
      guard token["recordType"].string != nil, token["fieldName"].string != nil else {
        throw CloudKitError(.badRequest, "an upload needs a recordType and a fieldName")
      }
      return [
        "recordName": token["recordName"], "fieldName": token["fieldName"],
        "url": "\(request.url.origin)/assets/upload?\(permit)",
      ]
    }
    return ["tokens": tokens]
  }
}

extension LocalCloud {
  private static let uploadLimit = 15_000_000

  /// `POST /assets/upload` and `GET /assets/{checksum}/{any name}`.
  func transferAsset(_ request: HTTPRequest, path: [String]) throws -> HTTPResponse {
    let parameters = request.url.parameters
    guard path.count > 1, let expiry = parameters["e"].flatMap({ Int64($0) }),
      expiry >= now.milliseconds / 1000,
      parameters["s"] == store.signature(of: "\(path[1]) \(expiry)")
    else { return HTTPResponse(status: 403) }
    guard path[1] == "upload" else {
      let content = try store.database.first(
        "SELECT content FROM assets WHERE checksum = \(path[1])"
      ) { $0.bytes() }
      return HTTPResponse(
        status: content == nil ? 404 : 200, headers: ["content-type": "application/octet-stream"],
        body: content ?? [])
    }
    guard request.method == "POST" else { return HTTPResponse(status: 405) }
    guard request.body.count <= Self.uploadLimit else { return HTTPResponse(status: 413) }
    let checksum = store.signature(of: sha256(request.body).hexadecimal)
    try store.database.run("INSERT OR IGNORE INTO assets VALUES (\(checksum), \(request.body))")
    var file: JSON = [
      "fileChecksum": checksum, "size": request.body.count,
      "receipt": store.signature(of: checksum),
    ]
    if parameters["private"] != nil { addPrivateKeys(to: &file) }
    return HTTPResponse(json: ["singleFile": file])
  }

  /// The asset as it is stored, if it comes with its upload's receipt.
  func accepted(_ asset: Asset) throws -> Asset {
    guard let checksum = asset.checksum,
      asset.json["receipt"].string == store.signature(of: checksum),
      let size = try store.database.first(
        "SELECT length(content) FROM assets WHERE checksum = \(checksum)", { $0.integer() })
    else { throw CloudKitError(.badRequest, "an asset needs the receipt of its upload") }
    var result = asset
    result.json = ["fileChecksum": checksum, "size": size]
    return result
  }

  /// The asset as it is sent.
  func signed(_ asset: Asset, origin: String, isPrivate: Bool) -> Asset {
    let checksum = asset.checksum ?? ""
    var result = asset
    result.json["downloadURL"] = .string(
      "\(origin)/assets/\(checksum)/${f}?\(permit(for: checksum, lasting: .seconds(3600)))")
    if isPrivate { addPrivateKeys(to: &result.json) }
    return result
  }

  private func addPrivateKeys(to asset: inout JSON) {
    let checksum = asset["fileChecksum"].string ?? ""
    asset["wrappingKey"] = .string(store.signature(of: "wrapping " + checksum))
    asset["referenceChecksum"] = .string(store.signature(of: "reference " + checksum))
  }

  /// A signed query string that allows the upload, or one asset's download.
  fileprivate func permit(for subject: String, lasting lifetime: Duration) -> String {
    let expiry = (now + lifetime).milliseconds / 1000
    return "e=\(expiry)&s=\(store.signature(of: "\(subject) \(expiry)"))"
  }
}
