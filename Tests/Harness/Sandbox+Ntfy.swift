import CloudKitModel
import Platform

extension Sandbox {
  package func ntfyBinary() throws -> String {
    guard let path = Host.variable("NTFY") ?? Host.program(named: "ntfy") else {
      throw HarnessError("this needs ntfy; use make")
    }
    return path
  }

  /// Starts the real `ntfy serve` on loopback, on the same port and data as last time.
  ///
  /// `isUnlimited` lifts the default rate limits, for a test that publishes more than they allow. A `tlsPort` takes
  /// the sandbox's certificates.
  @discardableResult
  package func serveNtfy(
    isPrivate: Bool = false, isUnlimited: Bool = false, keepalive: String = "45s",
    tlsPort: Int? = nil
  ) async throws -> Program {
    server = try server ?? WebAddress("http://127.0.0.1:\(freePort())")
    let address = try address()
    let tls = tlsPort.map {
      "listen-https: 127.0.0.1:\($0)\nkey-file: \(root)/server.key\ncert-file: \(root)/server.pem"
    }
    try write(
      """
      listen-http: "127.0.0.1:\(address.port)"
      base-url: "\(address.origin)"
      \(tls ?? "")
      cache-file: "\(root)/ntfy-cache.db"
      cache-startup-queries: "pragma journal_mode = WAL; pragma synchronous = normal;"
      attachment-cache-dir: "\(root)/ntfy-files"
      keepalive-interval: "\(keepalive)"
      \(isUnlimited ? "visitor-request-limit-exempt-hosts: \"127.0.0.1\"" : "")
      \(isPrivate ? "auth-file: \"\(root)/ntfy-users.db\"\nauth-default-access: deny-all" : "")
      """, to: "ntfy.yml")
    let program = try start([try ntfyBinary(), "serve", "--config", root + "/ntfy.yml"])
    try await until("ntfy") {
      (try? await HTTPClient(proxy: .direct).send(
        HTTPRequest("GET", address.appending("/v1/health")), limit: 1024))?.isSuccess == true
    }
    return program
  }

  /// Runs one of ntfy's commands for users and access. Each user's password is `password`.
  @discardableResult
  package func administerNtfy(_ arguments: String...) async throws -> Program {
    try await execute(
      ["env", "NTFY_CONFIG_FILE=\(root)/ntfy.yml", "NTFY_PASSWORD=password", try ntfyBinary()]
        + arguments)
  }

  package func configureNtfy(agent: String = "", account: String = "", _ subscriptions: String)
    throws
  {
    try write(
      "[agent]\nsecrets = file\n\(agent)\n[account test]\ntype = ntfy\nserver = \(try address().origin)\n\(account)\n\(subscriptions)\n",
      to: configurationPath)
  }

  @discardableResult
  package func publish(
    _ path: String, _ body: String = "", method: String = "PUT", headers: [String: String] = [:]
  ) async throws -> JSON {
    let request = HTTPRequest(
      method, try address().appending("/" + path), headers: headers, body: Array(body.utf8))
    let response = try await HTTPClient(proxy: .direct).send(request, limit: 1 << 20)
    guard response.isSuccess else {
      throw HarnessError("ntfy says \(String(decoding: response.body, as: UTF8.self))")
    }
    return try JSON(parsing: response.body)
  }
}
