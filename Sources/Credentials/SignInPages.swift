import Platform

/// What the browser shows on loopback during a sign-in.
enum SignInPages {
  /// Runs the server's sign-in as a popup, and hands over the token that it posts.
  ///
  /// - Parameter origins: Where a message may come from, beside the popup's own window.
  static func opener(account: String, signIn: WebAddress, origins: [String], secret: String)
    -> HTTPResponse
  {
    HTTPResponse(
      title: "Sign in to \(account)", script: openerScript,
      """
      <p class="quiet">ckbell</p><h1>Sign in to \(account)</h1>
      <div class="card" id="steps">
      <p>A window opens at \(signIn.host). If it has a box that keeps you signed in, tick that, or a sign-in lasts 30 minutes.</p>
      <button autofocus data-url="\(signIn.text)" data-origins="\(origins.joined(separator: " "))"
        data-secret="\(secret)">Sign in</button>
      </div>
      <p class="note" role="alert" hidden></p>
      <footer>\(BrowserSignIn.dataProtection)</footer>
      """)
  }

  /// Where a sign-in ends that redirects.
  static func landing(account: String, failure: String?) -> HTTPResponse {
    guard let failure else {
      return HTTPResponse(
        title: "Signed in", script: landingScript,
        #"<h1 id="done">Signed in</h1><p>ckbell can now read \#(account). You can close this window.</p>"#
      )
    }
    return HTTPResponse(
      status: 400, title: "Not signed in", script: landingScript,
      "<h1>Not signed in</h1><p>The sign-in failed: \(failure)</p>")
  }

  private static let openerScript: HTML = """
    const button = document.querySelector('button'), note = document.querySelector('.note');
    let popup = null;
    function complain(text) { note.textContent = text; note.hidden = false; }
    function finish() {
      document.title = document.querySelector('h1').textContent = 'Signed in';
      document.querySelector('#steps').textContent = 'You can close this tab.';
      note.hidden = true;
      popup.close();
    }
    button.onclick = () => {
      popup = window.open(button.dataset.url, 'sign-in', 'popup,width=640,height=640');
      if (!popup) complain('The browser blocked the window. Allow popups for this page.');
    };
    addEventListener('message', async ({ source, origin, data }) => {
      if (!popup || source !== popup) return;
      if (data === 'signed-in' && new URL(origin).port === location.port) return finish();
      if (!button.dataset.origins.split(' ').includes(origin)) return;
      const token = data?.ckWebAuthToken ?? data?.ckSession;
      if (data?.errorMessage) complain(`The sign-in failed: ${data.errorMessage}`);
      if (typeof token !== 'string') return;
      try {
        const reply = await fetch('/token', { method: 'POST', headers: { 'x-ckbell-secret': button.dataset.secret }, body: token });
        if (reply.ok) finish(); else complain(`The sign-in failed: ${await reply.text()}`);
      } catch {
        complain('ckbell has stopped waiting. Run ckbell login again.');
      }
    });
    """

  /// Takes the token out of the address bar and the history.
  private static let landingScript: HTML = """
    history.replaceState(null, '', '/');
    if (document.querySelector('#done')) window.opener?.postMessage('signed-in', '*');
    """
}
