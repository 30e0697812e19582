import CloudKitModel
import Platform

/// The web console's routes. Its writes go the way of any client's, so they are checked and they
/// fire subscriptions.
@MainLoop
struct Console {
  let cloud: LocalCloud

  func respond(to request: HTTPRequest, path: [String]) throws -> HTTPResponse {
    let pages = ConsolePages(cloud: cloud)
    let parameters = request.url.parameters
    let zone = try path.count > 1 ? Int64(path[1]).flatMap(cloud.store.zone(row:)) : nil
    switch (request.method, path.first, zone, path.dropFirst(2).first) {
    case ("GET", nil, _, _):
      return try pages.overview(matching: ConsoleSearch(parameters["search"]))
    case ("POST", "zones", nil, nil): return try addZone(request.form)
    case ("GET", "zones", let zone?, nil):
      return try pages.records(
        in: zone, ofType: parameters["record-type"]?.nonEmpty,
        matching: ConsoleSearch(parameters["search"]),
        before: parameters["before"].flatMap { Int64($0) } ?? .max)
    case ("GET", "zones", let zone?, "record"):
      let record = try parameters["name"].flatMap {
        try cloud.store.record(named: $0, in: zone)?.record
      }
      return pages.editor(RecordForm(record), in: zone)
    case ("POST", "zones", let zone?, "record"): return try write(request, in: zone)
    default:
      return HTTPResponse(
        status: 404, title: "Not found",
        #"<h1>Not found</h1><p>There is no route \#(request.url.path).</p><a href="/">Console</a>"#)
    }
  }

  private func addZone(_ form: [String: String]) throws -> HTTPResponse {
    let owner = form["user"]?.trimmed.nonEmpty.map(LocalCloud.userRecordName(of:)) ?? ""
    let name = form["zone"]?.trimmed.nonEmpty ?? ZoneID.default.name
    guard
      let space = Space(
        key: "\(form["container"]?.trimmed ?? "")/\(form["environment"]?.trimmed ?? "")"),
      !owner.isEmpty || name == ZoneID.default.name
    else {
      return try ConsolePages(cloud: cloud).overview(
        problem: "Name a container, and development or production. A custom zone also needs a user."
      )
    }
    let zone =
      try cloud.store.zone(named: name, owner: owner, in: space)
      ?? cloud.store.createZone(named: name, owner: owner, in: space)
    return .redirect(to: "/zones/\(zone.row)")
  }

  private func write(_ request: HTTPRequest, in zone: StoredZone) throws -> HTTPResponse {
    let form = RecordForm(submitted: request.form)
    do {
      let old = try cloud.store.record(named: form.name, in: zone)?.record
      let call = APICall(
        cloud: cloud, request: request, space: zone.space,
        scope: zone.isPublic ? .public : .private,
        caller: .console(user: zone.owner.nonEmpty ?? LocalCloud.userRecordName(of: "console")),
        body: ["zoneID": zone.id, "operations": [try form.operation(on: old)]])
      if let error = CloudKitError(json: try call.modifyRecords()["records"][0]) { throw error }
      return .redirect(to: "/zones/\(zone.row)")
    } catch  where error is CloudKitError || error is JSONError {
      return ConsolePages(cloud: cloud).editor(
        form, in: zone, problem: "Nothing was saved: \(error)")
    }
  }
}
