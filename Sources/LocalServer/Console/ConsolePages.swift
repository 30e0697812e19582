import CloudKitModel
import Platform

/// What the web console shows.
@MainLoop
struct ConsolePages {
  private static let pageSize = 100

  let cloud: LocalCloud

  func overview(problem: String? = nil) throws -> HTTPResponse {
    let zones = try cloud.store.allZones().map { zone -> [HTML] in
      [
        #"<a href="/zones/\#(Int(zone.row))">\#(zone.name)</a>"#, "\(zone.space.key)",
        "\(Self.database(of: zone))",
      ]
    }
    let subscriptions = try cloud.store.subscriptions().map { stored -> [HTML] in
      [
        "\(stored.subscription.id)", "\(stored.scope.rawValue), \(Self.short(stored.user))",
        "<code>\(stored.subscription.json.serialized)</code>",
      ]
    }
    let devices = try cloud.store.devices(at: cloud.now).map { device -> [HTML] in
      [
        "\(Self.short(device.token))", "\(device.space)", "\(Self.short(device.user))",
        cloud.courier.isPolling(device.token)
          ? "polling" : "\(cloud.courier.count(for: device.token)) queued",
      ]
    }
    let pushes = cloud.courier.log.reversed().map { entry -> [HTML] in
      [
        "<time>\(entry.time.local("%T"))</time>",
        "<time>\(Self.short(entry.token)) \(entry.fate)</time>",
        "<code>\(entry.push.serialized)</code>",
      ]
    }
    return page(
      "Console", problem: problem,
      """
      <h2>Zones</h2>\(html: Self.table("zones", ["Zone", "Container", "Database"], zones))
      <details class="card"><summary>Open another zone</summary><form method="post" action="/zones">
      <label>Container <input name="container" required placeholder="iCloud.com.example.app"></label>
      <label>Environment <input name="environment" required value="development"></label>
      <label>User, or empty for the public database <input name="user"></label>
      <label>Zone, or empty for the default zone <input name="zone"></label>
      <button>Open</button></form></details>
      <h2>Subscriptions</h2>\(html: Self.table("subscriptions", ["Id", "Database", "As saved"], subscriptions))
      <h2>Devices</h2>\(html: Self.table("devices", ["Token", "Container", "User", "State"], devices))
      <h2>Latest pushes</h2>\(html: Self.table("pushes", ["Time", "Device", "Push"], pushes))
      """)
  }

  func records(in zone: StoredZone, before sequence: Int64) throws -> HTTPResponse {
    let stored = try cloud.store.newestRecords(in: zone, before: sequence, limit: Self.pageSize)
    let rows = stored.compactMap(\.record).map { record -> [HTML] in
      let fields = record.fields.mapValues(\.bareValue).json.serialized.shortened(to: 160)
      return [
        #"<a href="/zones/\#(Int(zone.row))/record?name=\#(record.name.percentEncoded)">\#(record.name)</a>"#,
        "<time>\(record.type ?? "")</time>", "<code>\(fields)</code>",
      ]
    }
    let older: HTML? = stored.dropFirst(Self.pageSize - 1).first.map {
      #"<p><a href="?before=\#(Int($0.sequence))">Older records</a></p>"#
    }
    return page(
      zone.name,
      """
      <p>\(zone.space.key), \(Self.database(of: zone)).
      <a id="new" href="/zones/\(Int(zone.row))/record">New record</a></p>
      \(html: Self.table("records", ["Name", "Type", "Fields"], rows))\(html: older)
      """)
  }

  func editor(_ form: RecordForm, in zone: StoredZone, problem: String? = nil) -> HTTPResponse {
    let isNew = form.changeTag.isEmpty
    let fixed: HTML = isNew ? "" : "readonly"
    return page(
      isNew ? "New record" : form.name, problem: problem,
      """
      <p>In <a href="/zones/\(Int(zone.row))">\(zone.name)</a></p>
      <form class="card" method="post">
      <input type="hidden" name="tag" value="\(form.changeTag)">
      <label>Type <input name="type" value="\(form.type)" required \(html: fixed)></label>
      <label>Name, or empty for a random one <input name="name" value="\(form.name)" \(html: fixed)></label>
      <label>Fields as JSON: plain values, or {"value": …, "type": …}
      <textarea name="fields" rows="12" spellcheck="false">\(form.fields)</textarea></label>
      <button name="save">Save</button> \(html: isNew ? nil : #"<button name="delete">Delete</button>"#)
      </form>
      """)
  }

  private func page(_ title: String, problem: String? = nil, _ body: HTML) -> HTTPResponse {
    HTTPResponse(
      status: problem == nil ? 200 : 400, title: "\(title) · ckbell serve",
      """
      <p class="quiet"><a href="/">ckbell serve</a></p><h1>\(title)</h1>
      \(html: problem.map { #"<p class="note" role="alert">\#($0)</p>"# })\(html: body)
      """)
  }

  private static func table(_ id: String, _ headings: [String], _ rows: [[HTML]]) -> HTML {
    guard !rows.isEmpty else { return #"<p class="quiet" id="\#(id)">None yet.</p>"# }
    let body = rows.map { cells -> HTML in
      "<tr>\(html: cells.map { "<td>\(html: $0)</td>" })</tr>\n"
    }
    return
      #"<table id="\#(id)"><tr>\#(html: headings.map { "<th>\($0)</th>" })</tr>\#(html: body)</table>"#
  }

  private static func database(of zone: StoredZone) -> String {
    zone.isPublic ? "public" : "private, of \(short(zone.owner))"
  }

  /// Enough to tell two apart, and not enough to use.
  private static func short(_ name: String) -> String { name.shortened(to: 9) }
}
