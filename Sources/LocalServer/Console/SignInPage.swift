import CloudKitModel
import Platform

/// Stands in for Apple's sign-in. Any name will do, and there is no password.
@MainLoop
struct SignInPage {
  let cloud: LocalCloud

  func respond(to request: HTTPRequest) throws -> HTTPResponse {
    guard let binding = request.url.parameters["oauth_token"] else {
      throw CloudKitError(.badRequest, "start the sign-in from the redirectURL of a 421 reply")
    }
    guard request.method == "POST", let name = request.form["user"]?.trimmed.nonEmpty else {
      return HTTPResponse(
        title: "Sign in",
        """
        <p class="quiet">ckbell serve</p><h1>Sign in</h1>
        <p>This page stands in for Apple's. Any name signs in as the user of that name.</p>
        <form class="card" method="post">
        <label>User name <input name="user" required autofocus></label><button>Sign in</button>
        </form>
        """)
    }
    let session = try cloud.startSession(for: LocalCloud.userRecordName(of: name), binding: binding)
    let token = try cloud.nextWebToken(session: session)
    switch cloud.options.callback {
    case .redirect(let callback):
      return .redirect(
        to: callback.appending("", query: ["ckWebAuthToken": token, "ckSession": token]).text)
    case .postMessage:
      return HTTPResponse(
        title: "Signed in", script: Self.postingScript,
        #"<h1>Signed in</h1><p class="quiet">The web token is <code>\#(token ?? "")</code></p>"#)
    }
  }

  /// Apple's page posts to any origin too, unless the API token names one.
  private static let postingScript: HTML = """
    window.opener?.postMessage({ ckSession: document.querySelector('code').textContent }, '*');
    """
}

extension HTTPRequest {
  var form: [String: String] { WebAddress.parameters(in: String(decoding: body, as: UTF8.self)) }
}

extension HTTPResponse {
  static func redirect(to location: String) -> HTTPResponse {
    HTTPResponse(status: 303, headers: ["location": location])
  }
}
