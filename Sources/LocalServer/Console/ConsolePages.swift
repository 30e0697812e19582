import CloudKitModel
import Platform

/// What the web console shows.
@MainLoop
struct ConsolePages {
  private static let pageSize = 100
  private static let fieldLimit = 8

  let cloud: LocalCloud

  func overview(matching search: ConsoleSearch = ConsoleSearch(nil), problem: String? = nil) throws
    -> HTTPResponse
  {
    page(
      "Console", problem: problem,
      """
      \(html: Self.filter(search, placeholder: "Filter zones, subscriptions, devices and pushes"))
      <h2>Zones</h2>\(html: try zones().html(matching: search))
      <details class="card"><summary>Open another zone</summary><form method="post" action="/zones">
      <label>Container <input name="container" required placeholder="iCloud.com.example.app"></label>
      <label>Environment <input name="environment" required value="development"></label>
      <label>User, or empty for the public database <input name="user"></label>
      <label>Zone, or empty for the default zone <input name="zone"></label>
      <button>Open</button></form></details>
      <h2>Subscriptions</h2>\(html: try subscriptions().html(matching: search))
      <h2>Devices</h2>\(html: try devices().html(matching: search))
      <h2>Latest pushes</h2>\(html: try pushes().html(matching: search))
      """)
  }

  private func zones() throws -> ConsoleTable {
    ConsoleTable(
      id: "zones", headings: ["Zone", "Container", "Environment", "Database"],
      rows: try cloud.store.allZones().map { zone in
        [
          .name(zone.name, link: "/zones/\(zone.row)"), .name(zone.space.container),
          .name(zone.space.environment.rawValue), .name(Self.database(of: zone)),
        ]
      })
  }

  private func subscriptions() throws -> ConsoleTable {
    ConsoleTable(
      id: "subscriptions", headings: ["Id", "Database", "User", "Fires on"],
      rows: try cloud.store.subscriptions().map { stored in
        [
          .name(stored.subscription.id), .name(stored.scope.rawValue),
          .name(Self.short(stored.user)),
          .summary(stored.subscription.trigger.consoleText, of: stored.subscription.json),
        ]
      })
  }

  private func devices() throws -> ConsoleTable {
    ConsoleTable(
      id: "devices", headings: ["Token", "Container", "User", "State"],
      rows: try cloud.store.devices(at: cloud.now).map { device in
        let state =
          cloud.courier.isPolling(device.token)
          ? "polling" : "\(cloud.courier.count(for: device.token)) queued"
        return [Self.short(device.token), device.space, Self.short(device.user), state].map {
          .name($0)
        }
      })
  }

  private func pushes() throws -> ConsoleTable {
    ConsoleTable(
      id: "pushes", headings: ["Time", "Subscription", "Device", "Delivery", "Push"],
      rows: try cloud.courier.log.reversed().map { entry in
        let push = try PushNotification(dictionary: entry.push)
        return [
          .name(entry.time.local("%T")), .name(push.subscriptionID ?? ""),
          .name(Self.short(entry.token)),
          .name(entry.delivery), .summary(push.consoleText, of: entry.push),
        ]
      })
  }

  /// One page of a zone's records, newest first.
  func records(
    in zone: StoredZone, ofType type: String?, matching search: ConsoleSearch,
    before sequence: Int64
  ) throws -> HTTPResponse {
    let (records, next) = try findRecords(
      in: zone, ofType: type, matching: search, before: sequence)
    let table = ConsoleTable(
      id: "records", headings: ["Record", "Fields"],
      rows: records.map { [Self.heading(of: $0, in: zone), Self.fields(of: $0)] })
    let options = try cloud.store.recordTypes(in: zone).map { name -> HTML in
      #"<option value="\#(name)"\#(html: name == type ? " selected" : nil)>\#(name)</option>"#
    }
    let types: HTML =
      #"<select name="record-type" aria-label="Record type"><option value="">All types</option>\#(html: options)</select>"#
    let older: HTML? = next.map { sequence in
      let query =
        "before=\(sequence)&record-type=\((type ?? "").percentEncoded)&search=\(search.text.percentEncoded)"
      return #"<p><a id="older" href="?\#(query)">Older records</a></p>"#
    }
    return page(
      zone.name,
      """
      <p>\(zone.space.key) · \(Self.database(of: zone)) ·
      <a id="new" href="/zones/\(Int(zone.row))/record">New record</a></p>
      \(html: Self.filter(search, placeholder: "Filter by name, field or value", beside: types))
      \(html: table.html(isFiltered: type != nil || !search.isEmpty))\(html: older)
      """)
  }

  /// Also returns where the next page starts, if there is one.
  private func findRecords(
    in zone: StoredZone, ofType type: String?, matching search: ConsoleSearch, before start: Int64
  ) throws -> (records: [Record], next: Int64?) {
    var found: [Record] = []
    var position = start
    while let batch = try cloud.store.newestRecords(
      in: zone, ofType: type, before: position, limit: Self.pageSize
    ).nonEmpty {
      for stored in batch {
        if let record = stored.record,
          search.matches([record.name] + record.fields.flatMap { [$0.key, $0.value.consoleText] })
        {
          guard found.count < Self.pageSize else { return (found, position) }
          found.append(record)
        }
        position = stored.sequence
      }
    }
    return (found, nil)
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
      \(html: ConsoleTable.style)<p class="quiet"><a href="/">ckbell serve</a></p><h1>\(title)</h1>
      \(html: problem.map { #"<p class="note" role="alert">\#($0)</p>"# })\(html: body)
      """)
  }

  private static func filter(
    _ search: ConsoleSearch, placeholder: String, beside other: HTML? = nil
  ) -> HTML {
    """
    <form class="filter" role="search">\(html: other)
    <input type="search" name="search" value="\(search.text)" placeholder="\(placeholder)" aria-label="\(placeholder)">
    <button>Filter</button></form>
    """
  }

  private static func heading(of record: Record, in zone: StoredZone) -> ConsoleTable.Cell {
    let name = ConsoleTable.Cell.name(
      record.name, link: "/zones/\(zone.row)/record?name=\(record.name.percentEncoded)")
    let details = [record.type?.shortened(to: 48), record.modified?.time.local("%-d %b, %T")]
      .compactMap(\.self)
    return ConsoleTable.Cell(
      #"\#(html: name.html)<div class="quiet">\#(details.joined(separator: " · "))</div>"#)
  }

  /// The first few fields. The editor shows all.
  private static func fields(of record: Record) -> ConsoleTable.Cell {
    let fields = record.fields.sorted { $0.key < $1.key }
    var lines = fields.prefix(fieldLimit).map { name, value -> HTML in
      #"<dt class="quiet">\#(name.shortened(to: 32))</dt><dd>\#(value.consoleText.shortened(to: 160))</dd>"#
    }
    if fields.count > fieldLimit {
      lines.append(#"<dt class="quiet">and \#(fields.count - fieldLimit) more</dt><dd></dd>"#)
    }
    return ConsoleTable.Cell("<dl>\(html: lines)</dl>")
  }

  private static func database(of zone: StoredZone) -> String {
    zone.isPublic ? "public" : "private, of \(short(zone.owner))"
  }

  /// Enough to tell two apart, and not enough to use.
  private static func short(_ name: String) -> String { name.shortened(to: 9) }
}
