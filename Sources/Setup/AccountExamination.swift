import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Feeds
import Inbox
import Platform

/// Checks one account, link by link, and stops at the first that is broken. It saves nothing on the
/// server but a device token of its own.
@MainLoop
struct AccountExamination {
  private struct Stop: Error {}

  private let account: AccountSettings
  private let subscriptions: [SubscriptionSettings]
  private let secrets: SecretStore
  private let settings: Settings
  private let locations: Locations
  private let clock = SystemClock()
  private(set) var findings: [Finding] = []

  init(account: AccountSettings, settings: Settings, locations: Locations) {
    self.account = account
    (self.settings, self.locations) = (settings, locations)
    subscriptions = settings.subscriptions(of: account)
    secrets = SecretStore(account: account, storage: settings.agent.secrets, locations: locations)
  }

  /// Whether the server is there and takes the account's own credentials.
  mutating func checkAccess() async {
    await stoppingAtFailure { this in
      try await this.checkConnection()
      if this.account.cloudKit != nil {
        try await this.checkCaller(try this.container(user: nil), needsUser: false)
      } else {
        try await this.checkNtfy()
      }
    }
  }

  mutating func checkAll() async {
    checkSchema()
    await stoppingAtFailure { this in
      let secret = try await this.checkSecrets()
      try await this.checkConnection()
      guard this.account.cloudKit != nil else { return try await this.checkTopics(secret: secret) }
      let container = try this.container(user: this.secrets)
      let needsUser =
        secret != nil || this.subscriptions.isEmpty
        || this.subscriptions.contains { $0.source.database != .public }
      try await this.checkCaller(container, needsUser: needsUser)
      try await this.checkSubscriptions(container)
      try await this.checkAgainstRecords()
      try await this.checkCourier(container)
    }
  }

  private mutating func stoppingAtFailure(_ body: @MainLoop (inout Self) async throws -> Void) async
  {
    do {
      try await body(&self)
    } catch  where !(error is Stop) {
      note(
        .failed(
          .network, "\(error)", remedy: "Check the server's address and the network, and try again."
        ))
    } catch {}
  }

  private mutating func note(_ finding: Finding) {
    findings.append(finding)
    findings[findings.count - 1].account = account.name
  }

  private mutating func stop(_ check: Finding.Check, _ detail: String, remedy: String) -> Stop {
    note(.failed(check, detail, remedy: remedy))
    return Stop()
  }

  private mutating func container(user: SecretStore?) throws -> Container {
    do { return try Container(account: account, user: user) } catch {
      throw stop(.secrets, "\(error)", remedy: "Correct that file.")
    }
  }

  private mutating func makeTransport() throws -> any HTTPTransport {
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

  /// Each takes a few requests, so only the first subscriptions are sampled.
  private mutating func checkAgainstRecords() async throws {
    let history =
      Files.exists(locations.store) && (try? Inbox.isOutdated(at: locations.store)) == false
      ? try? Inbox(path: locations.store, clock: clock).history : nil
    let sampler = try Sampler(
      account: account, settings: settings, locations: locations, history: history)
    for subscription in subscriptions.prefix(20) where !sampler.hasKnownSchema {
      guard
        let preview = try? await Preview(
          of: subscription, actions: settings.actions, sampler: sampler)
      else { continue }
      for warning in preview.warnings {
        note(
          .warning(
            .subscriptions, "\(subscription.name): \(warning)",
            remedy:
              "Check it with: ckbell preview \(subscription.name). With the account's schema key, ckbell can be sure."
          ))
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
    let (server, transport) = (account.server, try makeTransport())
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
    guard let error = head.date.map({ abs(($0 - clock.now).components.seconds) }) else { return }
    note(
      error > 120
        ? .warning(
          .clock, "this computer's clock is \(error / 60) minutes off the server's",
          remedy: "Run: timedatectl set-ntp true")
        : .ok(.clock, "agrees with the server's"))
  }

  private mutating func checkCaller(_ container: Container, needsUser: Bool) async throws {
    let place = "\(container.identifier), \(container.environment)"
    let usesKey = account.cloudKit?.usesServerKey == true
    do {
      // The agent too takes a refusal of this one call as a sign that the key was accepted.
      if usesKey {
        _ = try await ifAllowed { try await container.database(.public).syncToken(of: .default) }
      }
      note(
        .ok(
          .account,
          "\(place), " + (usesKey ? "with a server key" : "as \(try await container.currentUser())")
        ))
    } catch let error as CloudKitError where error.code == .authenticationRequired {
      if needsUser {
        throw stop(
          .account, "\(place): nobody is signed in, or the sign-in has expired",
          remedy: "Run: ckbell login \(account.name)")
      }
      note(.ok(.account, "\(place), with the API token alone"))
    } catch let error as CloudKitError where !error.isTransient {
      throw stop(
        .account, "\(place): the server refuses the account: \(error)",
        remedy:
          usesKey
          ? "Check the container, and that the key was made for this environment."
          : "Check the container, and that the API token was made for this environment. \(SignIn.tokenAdvice)"
      )
    }
  }

  private mutating func checkSubscriptions(_ container: Container) async throws {
    for report in try await SubscriptionReport.survey(subscriptions, in: container).filter(
      \.isConfigured)
    {
      let detail = "\(report.name): \(report.detail)"
      switch report.state {
      case .missing:
        note(
          .warning(
            .subscriptions, detail,
            remedy:
              "Start the agent, which saves it. If the server refuses, ckbell status says why."))
      case .different:
        note(
          .warning(
            .subscriptions, detail, remedy: "Make it the same on each computer, or rename it here.")
        )
      case .unknown:
        note(
          .warning(
            .subscriptions, detail,
            remedy: "Nothing is lost: ckbell polls every \(account.pollInterval.text)."))
      default: note(.ok(.subscriptions, detail))
      }
    }
    var routes = RouteExamination(account: account, container: container)
    for subscription in subscriptions {
      for finding in try await routes.findings(for: subscription) { note(finding) }
    }
  }

  private mutating func checkCourier(_ container: Container) async throws {
    let remedy =
      "Nothing is lost: ckbell polls every \(account.pollInterval.text), and tries push again by itself."
    let courier = Courier(transport: try makeTransport())
    do {
      let token = try await container.createDeviceToken()
      // A courier that works holds the poll, so its silence is the good answer.
      let reply = try await clock.withDeadline(.seconds(1)) { try await courier.poll(token).reply }
      if case .push = reply { return note(.ok(.courier, "delivered a push")) }
      note(
        .warning(
          .courier, "the courier does not hold a poll for a new device token", remedy: remedy))
    } catch let error as DeadlineError where error.limit == .seconds(1) {
      note(.ok(.courier, "holds a poll"))
    } catch let error as CloudKitError where error.code == .authenticationRequired {
      note(
        .warning(
          .courier, "push needs a sign-in, so ckbell polls",
          remedy: "Run: ckbell login \(account.name)"))
    } catch {
      note(.warning(.courier, "there is no push: \(error)", remedy: remedy))
    }
  }

  private mutating func checkNtfy() async throws {
    let client = NtfyClient(
      server: account.server, secret: nil, transport: try makeTransport(), clock: clock)
    do { try await client.checkHealth() } catch let refusal as NtfyClient.Refusal
      where !refusal.wantsSignIn
    {
      throw stop(.network, "\(refusal)", remedy: "Give an ntfy server's address, without a topic.")
    } catch is NtfyClient.Refusal {
      note(.ok(.network, "the server wants a sign-in"))
    }
  }

  private mutating func checkTopics(secret: String?) async throws {
    let client = NtfyClient(
      server: account.server, secret: secret, transport: try makeTransport(), clock: clock)
    if subscriptions.isEmpty {
      note(
        .warning(
          .subscriptions, "there is no topic to follow",
          remedy: "Run: ckbell subscribe NAME --topic TOPIC"))
    }
    guard let topics = Set(subscriptions.map(\.source.topic)).sorted().nonEmpty else { return }
    var access = TopicAccess(client: client, budget: 24)
    do {
      try await access.examine(topics)
    } catch let refusal as NtfyClient.Refusal where refusal.wantsSignIn {
      throw stop(.account, "\(refusal)", remedy: "Run: ckbell login \(account.name)")
    }
    for subscription in subscriptions {
      guard let refusal = access.refused[subscription.source.topic] else {
        note(.ok(.subscriptions, "\(subscription.name): the topic can be read"))
        continue
      }
      let detail =
        "\(subscription.name): the topic \(subscription.source.topic) is refused: \(refusal)"
      if !refusal.wantsSignIn {
        note(
          .failed(
            .subscriptions, detail,
            remedy: "The name may be one of the server's own. Choose another."))
      } else if secret == nil {
        note(.failed(.account, detail, remedy: "Run: ckbell login \(account.name)"))
      } else {
        note(
          .failed(
            .account, detail,
            remedy:
              "Ask for read access to it, or sign in as another user: ckbell login \(account.name)")
        )
      }
    }
  }
}
