import CloudKitModel
import Configuration
import Credentials
import Desktop
import Feeds
import Platform

/// Gets an account's secret from the user, and stores it.
@MainLoop
package struct SignIn {
  private static let dataProtection =
    "An account with Advanced Data Protection cannot sign in to other developers' containers. For public data, a server key needs no sign-in."

  /// Holds for production too, where a redirect to this machine may be refused.
  package static let tokenAdvice: String =
    "In Apple's console, leave the API token's sign-in callback at Post Message, and its Allowed Origins at any domain."

  private let account: AccountSettings
  private let secrets: SecretStore

  package init(account: AccountSettings, settings: Settings, locations: Locations)
    throws(ConfigurationError)
  {
    guard account.cloudKit?.usesServerKey != true else {
      throw ConfigurationError(
        "The account \(account.name) uses a server key, which needs no sign-in.")
    }
    self.account = account
    secrets = SecretStore(account: account, storage: settings.agent.secrets, locations: locations)
  }

  /// Stores what standard input holds, with no network call. For ntfy that is an access token, or
  /// with `user` a password.
  package func fromStandardInput(user: String?) async throws {
    try await store(try await readSecret(user: user))
  }

  private func readSecret(user: String?) async throws -> String {
    let text =
      Terminal.isInteractive
      ? await Terminal.ask(user == nil ? "Token: " : "Password: ", hidingInput: true) ?? ""
      : try TextFile.read(.standardInput, limit: 64 << 10, what: "a secret")
    let line = text.split(separator: "\n").first.map(String.init)
    let secret =
      account.cloudKit == nil
      ? user == nil ? line?.trimmed.nonEmpty : line : BrowserSignIn.token(in: text)
    guard let secret else {
      throw ConfigurationError("Standard input holds no token. Send the token, on one line.")
    }
    return user.map { "\($0):\(secret)" } ?? secret
  }

  /// CloudKit signs in through the browser, and ntfy asks.
  package func interactively(user: String?, opensBrowser: Bool, limit: Duration?) async throws {
    guard let cloudKit = account.cloudKit else {
      let asked =
        user == nil && Terminal.isInteractive
        ? await Terminal.ask("User name, or nothing for an access token: ") : nil
      let secret = try await readSecret(user: user ?? asked?.nonEmpty)
      let client = NtfyClient(
        server: account.server, secret: secret, transport: try account.makeTransport(),
        clock: SystemClock())
      do { try await client.checkHealth() } catch {
        throw PlatformError(
          "\(error). Nothing was saved. Try again; --token-stdin saves it unchecked")
      }
      return try await store(secret)
    }
    let signIn = try await BrowserSignIn(account: account)
    let page: WebAddress
    do {
      page = try signIn.listen(on: cloudKit.callbackPort)
    } catch {
      // Only a redirect needs that very port.
      Terminal.printError(
        "Port \(cloudKit.callbackPort) is taken (\(error)), so a redirect to it will not arrive.")
      page = try signIn.listen(on: 0)
    }
    Terminal.printError(
      """
      Sign in at this address, and tick the box that keeps you signed in. Without it, a sign-in lasts 30 minutes.

        \(page.text)

      \(Self.dataProtection)

      For a browser on another machine, forward the port: ssh -L \(page.port):127.0.0.1:\(page.port) THIS-MACHINE
      If the API token's callback is a URL, you can instead sign in at
        \(signIn.url.text)
      and paste the address at which the browser ends up:
      """)
    let helpers = [
      spawn { await acceptPastes(for: signIn) },
      spawn { if opensBrowser { await openBrowser(at: page) } },
    ]
    let token = await signIn.wait(atMost: limit ?? BrowserSignIn.lifetime)
    for helper in helpers { helper.cancel() }
    await helpers[0].value
    guard let token else {
      throw PlatformError(
        "the sign-in was not finished. \(Self.tokenAdvice) \(Self.dataProtection)"
      )
    }
    try await store(token)
  }

  package func signOut() async throws { try await secrets.remove() }

  private func acceptPastes(for signIn: BrowserSignIn) async {
    while let line = await Terminal.ask("", hidingInput: true) {
      do {
        if !line.isEmpty { return try await signIn.offer(line) }
      } catch {
        Terminal.printError("That did not work: \(error). Paste the whole address:")
      }
    }
  }

  private func openBrowser(at url: WebAddress) async {
    do {
      // A click on the agent's notice runs this command with the desktop's token.
      let token = Host.variable("XDG_ACTIVATION_TOKEN")
      try await Applications.open(
        url.text, environment: Handover.environment(activationToken: token))
    } catch  where !(error is CancellationError) {
      Terminal.printError("No browser could be opened, so open the address yourself.")
    } catch {}
  }

  private func store(_ secret: String) async throws {
    var hasSaidSo = false
    while true {
      do {
        let place = try await secrets.write(secret)
        return Terminal.print(
          "Signed in to \(account.name). The secret is in \(place == .keyring ? "the keyring" : "a file that only you can read")."
        )
      } catch let error as KeyringUnavailable where error.isLocked {
        if !hasSaidSo { Terminal.printError("Waiting: \(error).") }
        hasSaidSo = true
        // Each try would prompt again, so the next waits for the unlocking.
        repeat {
          await SystemClock().sleep(for: .milliseconds(500))
        } while await SecretStore.isKeyringLocked()
      }
    }
  }
}
