import CloudKitModel
import Configuration
import Credentials
import Platform
import Rendering

/// Checks one account, link by link, and stops at the first that is broken. It saves nothing on the
/// server but a device token of its own.
@MainLoop
struct AccountExamination {
  /// Ends the examination, after a failure has been noted.
  struct Stop: Error {}

  let account: AccountSettings
  let subscriptions: [SubscriptionSettings]
  let secrets: SecretStore
  let settings: Settings
  let locations: Locations
  let clock = SystemClock()
  private(set) var findings: [Finding] = []

  init(account: AccountSettings, settings: Settings, locations: Locations) {
    self.account = account
    self.settings = settings
    self.locations = locations
    subscriptions = settings.subscriptions(of: account)
    secrets = SecretStore(account: account, storage: settings.agent.secrets, locations: locations)
  }

  /// Whether the server is there and takes the account's own credentials.
  mutating func checkAccess() async {
    await stoppingAtFailure { this in
      try await this.checkConnection()
      switch this.account.service {
      case .cloudKit: try await this.checkCaller(try this.container(user: nil), needsUser: false)
      case .ntfy:
        try await this.checkNtfy()
      }
    }
  }

  mutating func checkAll() async {
    checkSchema()
    await stoppingAtFailure { this in
      let secret = try await this.checkSecrets()
      try await this.checkConnection()
      switch this.account.service {
      case .cloudKit: try await this.checkCloudKit(isSignedIn: secret != nil)
      case .ntfy: try await this.checkTopics(secret: secret)
      }
    }
  }

  private mutating func stoppingAtFailure(_ body: @MainLoop (inout Self) async throws -> Void) async
  {
    do {
      try await body(&self)
    } catch is Stop {
      return
    } catch let error as CloudKitError where error.isTransient {
      note(.failed(.account, error.inFull, remedy: CloudKitError.busyAdvice + "."))
    } catch let error as CloudKitError {
      note(
        .failed(
          .account, "the server fails: \(error.inFull)",
          remedy: "ckbell keeps trying. If this lasts, try again with --har FILE for a bug report.")
      )
    } catch {
      note(
        .failed(
          .network, "\(error)", remedy: "Check the server's address and the network, and try again."
        ))
    }
  }

  mutating func note(_ finding: Finding) {
    findings.append(finding)
    findings[findings.count - 1].account = account.name
  }

  mutating func stop(_ check: Finding.Check, _ detail: String, remedy: String) -> Stop {
    note(.failed(check, detail, remedy: remedy))
    return Stop()
  }

  mutating func makeTransport() throws -> any HTTPTransport {
    do { return try account.makeTransport() } catch {
      throw stop(.secrets, "\(error)", remedy: "Correct that file.")
    }
  }

  private mutating func checkSchema() {
    if let problem = settings.schemaProblems[account.name] {
      note(
        .warning(
          .configuration, problem,
          remedy: "Export the schema again. Until then, nothing is checked against it."))
    }
    for subscription in subscriptions {
      for problem in subscription.problems {
        note(
          .warning(
            .subscriptions, "\(subscription.name): \(problem)",
            remedy: "Correct it, and try it with: ckbell preview \(subscription.name)"))
      }
    }
  }

  private mutating func checkSecrets() async throws -> String? {
    if let cloudKit = account.cloudKit {
      _ = try container(user: nil)
      do {
        _ = try cloudKit.strings.map { try AppStrings(contentsOf: $0) }
      } catch {
        note(
          .warning(
            .configuration, "alerts are not translated: strings: \(error)",
            remedy: "Name the app's .strings, .xcstrings or folder of .lproj."))
      }
    }
    do {
      let secret = try await secrets.read()
      note(
        .ok(
          .secrets,
          secret == nil ? "readable, with no sign-in stored" : "readable, with a sign-in stored"))
      return secret
    } catch {
      throw stop(
        .secrets, "\(error)", remedy: "The agent waits for the keyring and goes on by itself.")
    }
  }

  private mutating func checkConnection() async throws {
    let server = account.server
    let transport = try makeTransport()
    let route = account.proxy.resolved(for: server).summary.map { " through the proxy \($0)" } ?? ""
    if let file = account.caFile, !Files.exists(file) {
      throw stop(.tls, "\(file) does not exist", remedy: "Correct ca-file.")
    }
    let head: HTTPResponse
    do {
      head = try await clock.withDeadline(.seconds(10)) {
        try await transport.open(HTTPRequest("GET", server.appending("/"))).head
      }
    } catch let error as TLSError {
      throw stop(
        .tls, "\(server): \(error)",
        remedy: "ckbell trusts the system's authorities, or those in ca-file.")
    } catch {
      throw stop(
        .network, "\(server) is out of reach\(route): \(error)",
        remedy: "Check the network, and the account's server and proxy.")
    }
    note(.ok(.network, "\(server) answers\(route)"))
    if server.isSecure { note(.ok(.tls, "the certificate is trusted")) }
    if let serverTime = head.date { checkClock(against: serverTime) }
  }

  private mutating func checkClock(against serverTime: Timestamp) {
    let seconds = abs((serverTime - clock.now).components.seconds)
    guard seconds > 120 else { return note(.ok(.clock, "agrees with the server's")) }
    note(
      .warning(
        .clock, "this computer's clock is \(seconds / 60) minutes off the server's",
        remedy: "Run: timedatectl set-ntp true"))
  }
}
