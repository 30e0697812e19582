import CloudKitModel
import Harness
import Platform
import Testing

struct BrowserSignInTests {
  @Test(arguments: ["post-message", "http://127.0.0.1:PORT/", "http://localhost:PORT/"])
  func eachCallbackSignsInFromThePopupAndThePageThenCloses(callback: String) async throws {
    try await Sandbox.run(on: "dunst") { s in
      let port = try s.freePort()
      try await s.serve("--callback", callback.replacing("PORT", with: "\(port)"))
      try s.configure(account: "callback-port = \(port)")
      try await s.startAgent(until: "signed-out")
      let browser = try await Browser(in: s)
      try await browser.signIn(in: s)
      try await until("the page to say so") { try await browser.text(of: "h1") == "Signed in" }
      try await s.waitForState("connected")
      #expect(try await s.attempt(["curl", "-s", s.viewed[0]]).status == 7, "nothing listens")
    }
  }

  @Test func aRedirectLeavesNoTokenInTheAddressBar() async throws {
    try await Sandbox.run { s in
      let port = try s.freePort()
      try await s.serve("--callback", "http://127.0.0.1:\(port)/")
      try s.configure(account: "callback-port = \(port)")
      let login = try s.start([s.binary, "login", "--no-browser"])
      let browser = try await Browser(in: s)
      try await browser.visit(
        eventually("the address") {
          login.errors.split(separator: "\n").first { $0.contains("/sign-in?") }?.trimmed
        })
      try await browser.type("owner", into: "[name=user]")
      try await browser.click("button")
      #expect(try await login.finish() == 0)
      #expect(try await browser.text(of: "#done") == "Signed in")
      #expect(try await browser.evaluate("location.href").string == "http://127.0.0.1:\(port)/")
    }
  }

  @Test func aMessageFromAnotherWindowOrOriginSignsNobodyIn() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let port = try s.freePort()
      var tokens: [String] = []
      try s.serveHere { request, _ in
        request.url.parameters["ckWebAuthToken"].map { tokens.append($0) }
        return nil
      }
      let stranger = try HTTPServer(port: 0) { _ in
        HTTPResponse(title: "Elsewhere", "<h1>Elsewhere</h1>")
      }
      defer { stranger.stop() }
      try s.configure(account: "callback-port = \(port)")
      let login = try s.start([s.binary, "login"])
      let browser = try await Browser(in: s)
      let page = try await eventually("the page") { s.viewed.first }
      try await browser.visit(page)
      let opener = try await browser.window()
      let signIn =
        try await browser.evaluate("document.querySelector('button').dataset.url").string ?? ""
      @MainLoop func post(_ token: String) async throws {
        _ = try await browser.evaluate("opener.postMessage({ckSession: '\(token)'}, '*')")
      }
      @MainLoop func go(to url: String, heading: String) async throws {
        _ = try await browser.evaluate("location.assign('\(url)')")
        try await until(heading) { try await browser.text(of: "h1") == heading }
      }

      try await browser.enterNewWindow {
        _ = try await browser.evaluate("!!open('\(signIn)', 'other')")
      }
      try await browser.text(of: "[name=user]")
      try await post("other-window")
      try await browser.enter(opener)
      try await browser.enterNewWindow { try await browser.click("button") }
      try await browser.text(of: "[name=user]")
      try await go(to: stranger.address.origin, heading: "Elsewhere")
      try await post("other-origin")
      for forgery in [
        ["-d", "no-secret", page + "token"],
        ["-e", stranger.address.origin, page + "?ckWebAuthToken=referred"],
      ] {
        #expect(
          try await s.execute(["curl", "-so", "/dev/null", "-w", "%{http_code}"] + forgery).output
            == "403")
      }
      try await go(to: signIn, heading: "Sign in")
      try await post("owner")

      #expect(try await login.finish() == 0)
      #expect(tokens == ["owner"])
    }
  }
}
