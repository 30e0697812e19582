import CloudKitClient
import CloudKitModel
import Configuration
import Platform

/// One sign-in through the browser. Its callback listens on loopback until it has a token.
@MainLoop
package final class BrowserSignIn {
  /// Apple's sign-in URLs last about this long.
  package static let lifetime: Duration = .seconds(900)

  /// The page to open.
  package let url: WebAddress
  private let account: AccountSettings
  private let finished = Alarm()
  private var server: HTTPServer?
  private var token: String?

  /// Asks the server where to sign in.
  package init(account: AccountSettings) async throws {
    self.account = account
    do {
      _ = try await Container(account: account, user: nil).currentUser()
    } catch let error as CloudKitError where error.code == .authenticationRequired {
      if let url = error.redirectURL.flatMap({ WebAddress($0) }),
        url.isSecure || !account.server.isSecure
      {
        self.url = url
        return
      }
    }
    throw PlatformError(
      "\(account.server) offered no sign-in page. Check the account's server and API token")
  }

  /// Opens the callback, whose address is fixed on the API token in Apple's console.
  package func listen(on port: Int) throws {
    server = try HTTPServer(port: port) { [weak self] request in
      await self?.answer(request) ?? HTTPResponse(status: 410)
    }
  }

  /// Takes a token, or the whole address at which the browser ended up, if the server accepts it.
  package func offer(_ text: String) async throws {
    guard let candidate = Self.token(in: text) else {
      throw PlatformError("that holds no ckWebAuthToken")
    }
    let user = TransientWebToken(candidate)
    _ = try await Container(account: account, user: user).currentUser()
    token = user.token
    finished.ring()
  }

  /// The token; `nil` when the sign-in was not finished in time.
  package func wait(atMost limit: Duration) async -> String? {
    let clock = SystemClock()
    await finished.wait(atMost: limit, on: clock)
    // The last page is still on its way to the browser.
    if token != nil, server != nil { await clock.sleep(for: .milliseconds(100)) }
    server?.stop()
    return token
  }

  /// A token as the header has it, from either that, its encoded form or a callback's address.
  package static func token(in text: String) -> String? {
    let text = text.trimmed
    guard text.contains("ckWebAuthToken=") || text.contains("ckSession=") || text.contains("://")
    else {
      return text.contains(where: \.isWhitespace) ? nil : WebAddress.decoded(text).nonEmpty
    }
    let query = (text.halves(around: "?")?.after ?? text).prefix { $0 != "#" }
    let parameters = WebAddress.parameters(in: String(query).replacing("+", with: "%2B"))
    return (parameters["ckWebAuthToken"] ?? parameters["ckSession"])?.nonEmpty
  }

  /// CloudKit passes no `state` through, so another site could send its own user's token here.
  /// Only a whole-window visit counts, and not one that says it comes from elsewhere.
  private func answer(_ request: HTTPRequest) async -> HTTPResponse {
    let referrer = request.headers["referer"].flatMap { WebAddress($0) }
    let isExpected =
      referrer.map { $0.origin == url.origin || $0.isSecure && $0.host.hasSuffix(".apple.com") }
      ?? true
    guard token == nil, request.method == "GET", request.url.isLoopback, isExpected,
      request.headers["sec-fetch-dest"] ?? "document" == "document"
    else { return HTTPResponse(status: 403) }
    do {
      try await offer(request.url.text)
      return HTTPResponse(
        title: "Signed in",
        "<h1>Signed in</h1><p>ckbell can now read \(account.name). You can close this tab.</p>")
    } catch {
      return HTTPResponse(
        status: 400, title: "Not signed in",
        "<h1>Not signed in</h1><p>The sign-in failed: \("\(error)").</p>")
    }
  }
}
