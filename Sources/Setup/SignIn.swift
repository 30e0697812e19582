import CloudKitModel
import Configuration
import Credentials
import Desktop
import Feeds
import Platform

/// Gets an account's secret from the user, and stores it.
@MainLoop
package struct SignIn {

  /// These settings work in production too, where Apple may refuse a redirect to this machine.
  package static let tokenAdvice: String =
    "In Apple's console, leave the API token's sign-in callback at Post Message, and its Allowed Origins at any domain."

  private let account: AccountSettings
  private let secrets: SecretStore
  private let console: any Console
  /// `init` may have taken the API token from the same input.
  var input = SecretInput()

  package init(
    account: AccountSettings, settings: Settings, locations: Locations, console: any Console
  ) throws(ConfigurationError) {
    guard account.cloudKit?.usesServerKey != true else {
      throw ConfigurationError(
        "The account \(account.name) uses a server key, which needs no sign-in.")
    }
    self.account = account
    self.console = console
    secrets = SecretStore(account: account, storage: settings.agent.secrets, locations: locations)
  }

  /// Stores what standard input holds, with no network call. For ntfy that is an access token, or
  /// with `user` a password.
  package func fromStandardInput(user: String?) async throws {
    try await store(try await readSecret(user: user))
  }

  private func readSecret(user: String?) async throws -> String {
    switch account.service {
    case .cloudKit:
      try SecretInput.parse(
        try await input.remainder(prompt: "Token: "), with: BrowserSignIn.token(in:))
    case .ntfy: try await readNtfySecret(user: user)
    }
  }

  /// A password is kept as `USER:PASSWORD`.
  private func readNtfySecret(user: String?) async throws -> String {
    guard let user else {
      let line = try await input.line(prompt: "Token: ")
      let isUserAndPassword = line.contains(":")
      return isUserAndPassword ? line.trimmed : try SecretInput.parse(line, with: parseToken)
    }
    guard let password = try await input.line(prompt: "Password: ").nonEmpty else {
      throw ValueError("Standard input: There is no password. Give it on one line.")
    }
    return "\(user):\(password)"
  }

  /// CloudKit signs in through the browser, and ntfy asks.
  package func interactively(user: String?, opensBrowser: Bool, limit: Duration?) async throws {
    switch account.service {
    case .ntfy: try await withNtfy(user: user)
    case .cloudKit(let cloudKit):
      try await throughBrowser(cloudKit, opensBrowser: opensBrowser, limit: limit)
    }
  }

  private func withNtfy(user given: String?) async throws {
    var user = given
    if user == nil, console.isInteractive {
      user = await console.ask("User name, or nothing for an access token: ")?.nonEmpty
    }
    let secret = try await readSecret(user: user)
    let client = NtfyClient(
      server: account.server, secret: secret, transport: try account.makeTransport(),
      clock: SystemClock())
    do { try await waiting("Asking the server") { try await client.checkHealth() } } catch {
      throw SetupFault.secretRefused(error, offersUnchecked: console.isInteractive)
    }
    try await store(secret)
  }

  private func throughBrowser(_ cloudKit: CloudKitSettings, opensBrowser: Bool, limit: Duration?)
    async throws
  {
    let signIn = try await waiting("Asking the server") {
      try await BrowserSignIn(account: account)
    }
    let page: WebAddress
    do {
      page = try signIn.listen(on: cloudKit.callbackPort)
    } catch {
      // Only a redirect needs that very port.
      console.printError(
        "Port \(cloudKit.callbackPort) is taken (\(error)), so a redirect to it will not arrive.")
      page = try signIn.listen(on: 0)
    }
    console.printError(
      """
      Sign in at this address. On Apple's page, tick the box that keeps you signed in, or a sign-in lasts 30 minutes.

        \(page.text)

      \(BrowserSignIn.dataProtection)

      For a browser on another machine, forward the port: ssh -L \(page.port):127.0.0.1:\(page.port) THIS-MACHINE
      If the API token's callback is a URL, you can instead sign in at
        \(signIn.url.text)
      and paste here the address at which the browser ends up.

      Waiting for the sign-in.
      """)
    let pasting = spawn { await acceptPastes(for: signIn) }
    let opening = spawn { if opensBrowser { await openBrowser(at: page) } }
    let limit = limit ?? BrowserSignIn.lifetime
    let reminder = SystemClock().schedule(after: min(.seconds(60), limit / 2)) { [console] in
      console.printError(
        "Still waiting. Does Apple's page not go on? " + BrowserSignIn.dataProtection)
    }
    let token = await signIn.wait(atMost: limit)
    reminder.cancel()
    pasting.cancel()
    opening.cancel()
    // It turns the terminal's echo back on as it ends.
    await pasting.value
    guard let token else {
      throw SetupFault.signInUnfinished(advice: Self.tokenAdvice)
    }
    try await store(token)
  }

  package func signOut() async throws { try await secrets.remove() }

  private func acceptPastes(for signIn: BrowserSignIn) async {
    while let line = await console.ask("", hidingInput: true) {
      do {
        if !line.isEmpty { return try await signIn.offer(line) }
      } catch {
        console.printError("That did not work: \(error)\nPaste the whole address:")
      }
    }
  }

  private func openBrowser(at url: WebAddress) async {
    do {
      // A click on the agent's notice runs this command with the desktop's token.
      let token = Host.variable("XDG_ACTIVATION_TOKEN")
      try await Applications.open(
        url.text, environment: HandlerInput.environment(activationToken: token))
    } catch is CancellationError {
      // The sign-in has ended meanwhile.
    } catch {
      console.printError("No browser could be opened, so open the address yourself.")
    }
  }

  private func store(_ secret: String) async throws {
    var hasAnnouncedWait = false
    while true {
      do {
        let place = try await secrets.write(secret)
        return console.print(
          "Signed in to \(account.name). The secret is in \(place == .keyring ? "the keyring" : "a file that only you can read")."
        )
      } catch let error as KeyringUnavailable where error.isLocked {
        if !hasAnnouncedWait { console.printError("Waiting: \(error).") }
        hasAnnouncedWait = true
        // Each try would prompt again, so the next waits for the unlocking.
        repeat {
          await SystemClock().sleep(for: .milliseconds(500))
        } while await SecretStore.isKeyringLocked()
      }
    }
  }
}
