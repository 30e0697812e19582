import CloudKitClient
import CloudKitModel
import Configuration
import Platform

/// One sign-in through the browser. Its callback listens on loopback until it has a token.
@MainLoop
package final class BrowserSignIn {
  /// Apple's sign-in URLs last about this long.
  package static let lifetime: Duration = .seconds(900)
  package nonisolated static let dataProtection: String =
    "An account with Advanced Data Protection cannot sign in to other developers' containers. For public data, a server key needs no sign-in."

  /// The pages that end Apple's sign-in.
  private static let appleOrigins = ["https://idmsa.apple.com", "https://cdn.apple-cloudkit.com"]

  /// The server's sign-in page.
  package let url: WebAddress
  /// Known only to our own page, which other origins cannot read.
  private let pageSecret = [UInt8].random(count: 16).hexadecimal
  private let account: AccountSettings
  private let finished = Wakeup()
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
    throw CredentialFault.noSignInPage(account.server)
  }

  /// Serves the page that runs the sign-in, and returns its address. A token whose callback is a
  /// redirect ends there too.
  package func listen(on port: Int) throws -> WebAddress {
    let server = try HTTPServer(port: port) { [weak self] request in
      await self?.answer(request) ?? HTTPResponse(status: 410)
    }
    self.server = server
    return server.address.appending("/")
  }

  /// Takes a token, or the whole address at which the browser ended up, if the server accepts it.
  package func offer(_ text: String) async throws {
    let user = TransientWebToken(try Self.token(in: text))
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

  /// Finds the web token in a callback's address, or takes the text itself, percent-encoded or not.
  package static func token(in text: String) throws(ValueError) -> String {
    let isAddress = ["ckWebAuthToken=", "ckSession=", "://"].contains { text.contains($0) }
    guard isAddress else { return WebAddress.decoded(try parseToken(text)) }
    let address = text.trimmed.unquoted
    let query = (address.halves(around: "?")?.after ?? address).prefix { $0 != "#" }
    // A + in a token is no space.
    let parameters = WebAddress.parameters(in: String(query).replacing("+", with: "%2B"))
    guard let token = (parameters["ckWebAuthToken"] ?? parameters["ckSession"])?.nonEmpty else {
      throw ValueError(
        "This address has no ckWebAuthToken. Give the one at which the sign-in ends.")
    }
    return token
  }

  private var origins: [String] { Self.appleOrigins + [url.origin] }

  private func answer(_ request: HTTPRequest) async -> HTTPResponse {
    guard token == nil, request.url.isLoopback else { return HTTPResponse(status: 403) }
    if request.method == "POST" { return await takePostedToken(request) }
    guard request.method == "GET", request.headers["sec-fetch-dest"] ?? "document" == "document"
    else { return HTTPResponse(status: 403) }
    guard request.url.query == nil else { return await takeRedirect(request) }
    return SignInPages.opener(
      account: account.name, signIn: url, origins: origins, secret: pageSecret)
  }

  private func takePostedToken(_ request: HTTPRequest) async -> HTTPResponse {
    guard request.headers["x-ckbell-secret"] == pageSecret else { return HTTPResponse(status: 403) }
    do {
      try await offer(String(decoding: request.body, as: UTF8.self))
      return HTTPResponse(status: 204)
    } catch {
      return HTTPResponse(
        status: 400, headers: ["content-type": "text/plain; charset=utf-8"],
        body: Array("\(error)".utf8))
    }
  }

  /// CloudKit passes no `state` through, so another site could send its own user's token here.
  /// A visit that says it comes from elsewhere is refused.
  private func takeRedirect(_ request: HTTPRequest) async -> HTTPResponse {
    if let referrer = request.headers["referer"].flatMap({ WebAddress($0) }) {
      let isApple = referrer.isSecure && referrer.host.hasSuffix(".apple.com")
      guard isApple || origins.contains(referrer.origin) else { return HTTPResponse(status: 403) }
    }
    do {
      try await offer(request.url.text)
      return SignInPages.landing(account: account.name, failure: nil)
    } catch {
      return SignInPages.landing(account: account.name, failure: "\(error)")
    }
  }
}
