import CloudKitClient
import CloudKitModel
import LocalServer
import Platform

extension Sandbox {
  package nonisolated static let container: String = "iCloud.org.example.Test"
  package nonisolated static let apiToken: String = "api-token-0123"

  /// Starts `ckbell serve`, on the same port and data as last time.
  @discardableResult
  package func serve(_ arguments: String...) async throws -> Program { try await serve(arguments) }

  @discardableResult
  package func serve(_ arguments: [String]) async throws -> Program {
    let program = try start(
      [binary, "serve", "--json", "--port", "\(server?.port ?? 0)", "--data", root + "/server"]
        + arguments)
    serverProgram = program
    server = try await eventually("the server") {
      try program.objects.first?["url"].string.flatMap { WebAddress($0) }
    }
    return program
  }

  /// Serves from inside the test, where `intercept` sees each request first and may answer it.
  @discardableResult
  package func serveHere(
    _ intercept: @escaping @MainLoop (HTTPRequest, LocalCloud) async -> HTTPResponse? = { _, _ in
      nil
    }
  ) throws -> LocalCloud {
    let cloud = try LocalCloud()
    let listener = try HTTPServer(port: 0) { request in
      if let response = await intercept(request, cloud) {
        response
      } else {
        await cloud.respond(to: request)
      }
    }
    cleanups.append(listener.stop)
    server = listener.address
    return cloud
  }

  package func address() throws -> WebAddress {
    guard let server else { throw HarnessError("no server has been started") }
    return server
  }

  /// Writes a configuration with one account, `test`, at the sandbox's server.
  package func configure(
    agent: String = "secrets = file", account: String = "", environment: String = "development",
    _ rest: String = ""
  ) throws {
    let credential =
      account.contains("key-id") || account.contains("api-token")
      ? "" : "api-token = \(Self.apiToken)"
    try write(
      """
      [agent]
      \(agent)
      [account test]
      server = \(try address().origin)
      container = \(Self.container)
      environment = \(environment)
      \(credential)
      \(account)
      \(rest)

      """, to: configurationPath)
  }

  package func signIn(as user: String = "owner") async throws {
    try await ckbell("login", "test", "--token-stdin", input: user)
  }

  /// Starts the agent, and waits until its first account is in `state`.
  @discardableResult
  package func startAgent(_ arguments: String..., until state: String? = "connected") async throws
    -> Program
  {
    let agent = try start([binary, "run"] + arguments)
    if let state { try await waitForState(state) }
    return agent
  }

  /// A server with the zone `Zone`, a signed-in user and a connected agent.
  @discardableResult
  package func setUp(
    agent: String = "secrets = file", account: String = "", _ subscriptions: String
  ) async throws -> Program {
    if server == nil { try await serve() }
    try await app().database(.private).createZone(.test)
    try configure(agent: agent, account: account, subscriptions)
    try await signIn()
    return try await startAgent()
  }

  @discardableResult
  package func status() async throws -> JSON {
    try await tryCkbell("status", "--json").objects.first ?? .null
  }

  /// Returns the account's detail.
  @discardableResult
  package func waitForState(_ state: String, account: Int = 0, saying words: String = "")
    async throws -> String
  {
    try await eventually("the state \(state) \(words)") {
      let status = try await self.status()["accounts"][account]
      return status["state"].string == state
        ? status["detail"].string.flatMap { words.isEmpty || $0.contains(words) ? $0 : nil } : nil
    }
  }

  package func history() async throws -> [JSON] {
    try await ckbell("history", "--all", "--json").objects
  }

  /// Waits until the history has at least `count` items.
  @discardableResult
  package func history(count: Int, within limit: Duration = .seconds(40)) async throws -> [JSON] {
    try await eventually("\(count) items", within: limit) { [self] in
      let items = try await history()
      return items.count >= count ? items : nil
    }
  }

  /// Opens the oldest item, once there is one.
  package func openItem() async throws {
    try await ckbell("open", history(count: 1)[each: "id"][0])
  }

  /// Starts `ckbell watch`, and waits until the agent is in the foreground.
  package func startWatching() async throws -> Program {
    let watch = try start([binary, "watch", "--json"])
    try await until("the foreground") { try await status()["appState"].string == "foreground" }
    return watch
  }

  /// What `doctor` says about one check.
  package func findings(_ check: String) async throws -> [JSON] {
    try await tryCkbell("doctor", "--json").objects.filter { $0["check"].string == check }
  }

  /// Saves one more note, and returns the titles of the banners before its own. Banners keep their
  /// order, so this shows that nothing else is coming.
  package func titlesUpToMarker() async throws -> [String] {
    try await save(["marker"])
    try await banner("marker")
    return banners.map(\.title).prefix { $0 != "marker" }
  }

  /// The app on another device.
  package func app(as user: String = "owner", environment: ContainerEnvironment = .development)
    throws -> Container
  {
    Container(
      server: try address(), identifier: Self.container, environment: environment,
      authentication: .apiToken(Self.apiToken, user: TransientWebToken(user)),
      transport: client)
  }

  private var client: HTTPClient {
    HTTPClient(proxy: .direct, caFile: Files.exists(root + "/ca.pem") ? root + "/ca.pem" : nil)
  }

  /// The record as the server has it now.
  package func stored(_ name: String, in zone: ZoneID = .test) async throws -> Record? {
    try await app().database(.private).lookup([name], in: zone)[name]
  }

  /// Saves records of type `Note` with a `title` of their own name.
  package func save(_ names: [String], in zone: ZoneID = .test, of scope: DatabaseScope = .private)
    async throws
  {
    try await write(names.map { RecordOperation(.forceUpdate, .note($0)) }, in: zone, of: scope)
  }

  package func save(_ record: Record, in zone: ZoneID = .test, of scope: DatabaseScope = .private)
    async throws
  {
    try await write([RecordOperation(.forceUpdate, record)], in: zone, of: scope)
  }

  package func delete(_ name: String, in zone: ZoneID = .test, of scope: DatabaseScope = .private)
    async throws
  {
    try await write(
      [RecordOperation(.forceDelete, Record(name: name, type: nil))], in: zone, of: scope)
  }

  private func write(_ operations: [RecordOperation], in zone: ZoneID, of scope: DatabaseScope)
    async throws
  {
    let database = try app().database(scope)
    for batch in operations.batches(of: 200) {
      _ = try await database.modify(batch, in: zone).map { try $0.get() }
    }
  }

  package func fault(_ settings: String...) async throws {
    try await post("/local/faults", settings.joined(separator: "&"))
  }

  package func post(_ path: String, _ form: String) async throws {
    let response = try await client.send(
      HTTPRequest("POST", try address().appending(path), body: Array(form.utf8)), limit: 1 << 20)
    guard response.isSuccess else {
      throw HarnessError(String(decoding: response.body, as: UTF8.self))
    }
  }

  /// Makes `ca.pem`, and `server.pem` with `server.key` for 127.0.0.1.
  package func makeCertificates() async throws {
    let request = [
      "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
      "-days", "2",
    ]
    try await execute(
      request + ["-subj", "/CN=Test CA", "-keyout", root + "/ca.key", "-out", root + "/ca.pem"])
    try await execute(
      request + [
        "-subj", "/CN=127.0.0.1", "-keyout", root + "/server.key", "-out", root + "/server.pem",
        "-CA", root + "/ca.pem",
        "-CAkey", root + "/ca.key", "-addext", "subjectAltName=IP:127.0.0.1", "-addext",
        "basicConstraints=CA:FALSE",
      ])
  }
}

extension ZoneID {
  package static let test: ZoneID = ZoneID(name: "Zone")
}

extension Record {
  package static func note(
    _ name: String, title: String? = nil, _ fields: [String: FieldValue] = [:]
  ) -> Record {
    Record(
      name: name, type: "Note",
      fields: fields.merging(["title": .string(title ?? name)]) { first, _ in first })
  }
}

extension [JSON] {
  /// Each object's value for `key`.
  package subscript(each key: String) -> [String] { map { $0[key].scalarText ?? "" } }
}

/// A subscription to the notes in `Zone`, whose banners have the note's title. More keys may follow.
package let notes: String =
  "[subscription notes]\nzone = Zone\nrecord-type = Note\ntitle = {title}\n"
/// The same for the public database.
package let publicNotes: String =
  "[subscription notes]\ndatabase = public\nrecord-type = Note\ntitle = {title}\n"
