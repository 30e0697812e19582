import CloudKitModel
import Harness
import Platform

/// Headless Chromium, driven over WebDriver. It can resolve no name, so it stays on loopback.
@MainLoop
struct Browser {
  private var address: WebAddress

  init(in sandbox: Sandbox) async throws {
    let port = try sandbox.freePort()
    let driver = try sandbox.start(["chromedriver", "--port=\(port)"])
    try await until("chromedriver") { driver.output.contains("started successfully") }
    guard let address = WebAddress("http://127.0.0.1:\(port)") else {
      throw HarnessError("chromedriver has no address")
    }
    self.address = address
    let arguments = [
      "--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1000,900",
      "--no-proxy-server", "--disable-background-networking",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
      "--ignore-certificate-errors",
    ]
    let options: JSON = [
      "timeouts": ["implicit": 30_000], "goog:chromeOptions": ["args": arguments],
    ]
    let session = try await command("/session", ["capabilities": ["alwaysMatch": options]])
    self.address = address.appending("/session/" + (session["sessionId"].string ?? ""))
  }

  func visit(_ url: String) async throws { try await command("/url", ["url": url]) }

  func click(_ selector: String) async throws {
    try await command(element(selector) + "/click", [:])
  }

  func type(_ text: String, into selector: String) async throws {
    let element = try await element(selector)
    try await command(element + "/clear", [:])
    try await command(element + "/value", ["text": text])
  }

  /// Runs `ckbell login`, and signs in from its page as a user would.
  func signIn(in sandbox: Sandbox) async throws {
    let login = try sandbox.start([sandbox.binary, "login"])
    try await visit(eventually("the sign-in page") { sandbox.viewed.first })
    try await screenshot("sign-in")
    let opener = try await window()
    try await enterNewWindow { try await click("button") }
    try await type("owner", into: "[name=user]")
    // The popup may close before the click has been reported.
    try? await click("button")
    guard try await login.finish() == 0 else { throw HarnessError(login.errors) }
    try await enter(opener)
  }

  func window() async throws -> JSON { try await command("/window") }

  func enter(_ window: JSON) async throws { try await command("/window", ["handle": window]) }

  func enterNewWindow(after open: @MainLoop () async throws -> Void) async throws {
    let known = try await command("/window/handles").elements
    try await open()
    try await enter(
      eventually("a new window") {
        try await command("/window/handles").elements.first { !known.contains($0) }
      })
  }

  @discardableResult
  func text(of selector: String) async throws -> String {
    // The element that was found may be one of the page that a click is just leaving.
    try await eventually("the text of \(selector)") {
      try? await command(element(selector) + "/text").string
    }
  }

  func evaluate(_ script: String) async throws -> JSON {
    try await command("/execute/sync", ["script": "return " + script, "args": [JSON]()])
  }

  func prefer(scheme: String) async throws {
    let features = [["name": "prefers-color-scheme", "value": scheme]]
    try await command(
      "/goog/cdp/execute", ["cmd": "Emulation.setEmulatedMedia", "params": ["features": features]])
  }

  /// Keeps a screenshot under `.build/screenshots`, for people to look at.
  func screenshot(_ name: String) async throws {
    try await Files.write(
      [UInt8](base64: command("/screenshot").string ?? "") ?? [],
      to: "\(repository)/.build/screenshots/\(name).png")
  }

  /// Waits for the element to be there.
  private func element(_ selector: String) async throws -> String {
    try await "/element/"
      + (command("/element", ["using": "css selector", "value": selector]).object?.values.first?
        .string ?? "")
  }

  @discardableResult
  private func command(_ path: String, _ body: JSON? = nil) async throws -> JSON {
    let request = HTTPRequest(
      body == nil ? "GET" : "POST", address.appending(path), body: body?.bytes ?? [])
    let response = try await HTTPClient(proxy: .direct).send(request, limit: 16 << 20)
    let value = try JSON(parsing: response.body)["value"]
    guard response.isSuccess else {
      throw HarnessError("\(path): \(value["message"].string ?? "")")
    }
    return value
  }
}
