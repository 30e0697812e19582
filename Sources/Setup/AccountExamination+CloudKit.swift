import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Feeds
import Inbox
import Platform

extension AccountExamination {
  mutating func checkCloudKit(isSignedIn: Bool) async throws {
    let container = try container(user: secrets)
    // An account with no subscription mirrors the user's own alerts.
    let needsUser =
      isSignedIn || subscriptions.isEmpty
      || subscriptions.contains { $0.source.database != .public }
    try await checkCaller(container, needsUser: needsUser)
    try await checkSubscriptions(container)
    try await checkAgainstRecords()
    try await checkCourier(container)
  }

  mutating func container(user: SecretStore?) throws -> Container {
    do { return try Container(account: account, user: user) } catch {
      throw stop(.secrets, "\(error)", remedy: "Correct that file.")
    }
  }

  mutating func checkCaller(_ container: Container, needsUser: Bool) async throws {
    let place = "\(container.identifier), \(container.environment)"
    let usesKey = account.cloudKit?.usesServerKey == true
    do {
      if usesKey {
        // A wrong key fails to authenticate. A mere refusal of this call shows that the key is good.
        _ = try await ifAllowed { try await container.database(.public).syncToken(of: .default) }
        note(.ok(.account, "\(place), with a server key"))
      } else {
        note(.ok(.account, "\(place), as \(try await container.currentUser())"))
      }
    } catch let error as CloudKitError where error.code == .authenticationRequired {
      if needsUser {
        throw stop(
          .account, "\(place): nobody is signed in, or the sign-in has expired",
          remedy: "Run: ckbell login \(account.name)")
      }
      note(.ok(.account, "\(place), with the API token alone"))
    } catch let error as CloudKitError where !error.isRetryable {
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

  /// Each takes a few requests, so only the first subscriptions are sampled.
  private mutating func checkAgainstRecords() async throws {
    // Opening an outdated store would migrate it, and doctor changes nothing.
    let isStoreCurrent =
      Files.exists(locations.store) && (try? Inbox.isOutdated(at: locations.store)) == false
    let history = isStoreCurrent ? try? Inbox(path: locations.store, clock: clock).history : nil
    let sampler = try Sampler(
      account: account, settings: settings, locations: locations, history: history)
    guard !sampler.hasKnownSchema else { return }
    for subscription in subscriptions.prefix(20) {
      // The other checks have reported whatever keeps a sample from being read.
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

}
