import CloudKitClient
import CloudKitModel
import Configuration
import Feeds
import Platform

/// Finds out how each subscription of an account would catch up, as the agent does.
@MainLoop
struct RouteExamination {
  private enum Answer {
    case allowed, refused, noSuchType
    case failed(CloudKitError)
  }

  private struct ZoneList {
    /// `nil` where the server does not list them.
    let names: [String]?
  }

  private let account: AccountSettings
  private let container: Container
  private var coreDataTypes = CoreDataTypes()
  private var zoneLists: [DatabaseScope: ZoneList] = [:]
  private var answers: [DatabaseScope: [RecordQuery: Answer]] = [:]
  private let now: Timestamp

  init(account: AccountSettings, container: Container) {
    self.account = account
    self.container = container
    now = SystemClock().now
  }

  mutating func findings(for subscription: SubscriptionSettings) async throws -> [Finding] {
    [try await zoneFinding(for: subscription), try await routeFinding(for: subscription)]
      .compactMap(\.self)
  }

  private mutating func zoneFinding(for subscription: SubscriptionSettings) async throws -> Finding?
  {
    let scope = subscription.source.database
    guard let zone = subscription.source.zone, !zone.isDefault else { return nil }
    if zoneLists[scope] == nil {
      let zones = try await ifAllowed { [container] in try await container.database(scope).zones() }
      zoneLists[scope] = ZoneList(names: zones?.map(\.name))
    }
    guard let names = zoneLists[scope]?.names, !names.contains(zone.name) else { return nil }
    return .warning(
      .subscriptions, "\(subscription.name): the zone \(zone.name) does not exist",
      remedy: "Check its name. ckbell waits for it.")
  }

  private mutating func routeFinding(for subscription: SubscriptionSettings) async throws
    -> Finding?
  {
    let source = subscription.source
    guard source.readsDefaultZone, let plain = source.recordType else { return nil }
    let coreData = try await coreDataTypes.name(for: source, in: container)
    // Core Data keeps nothing in a private default zone.
    guard source.zone != nil || coreData == nil else { return nil }
    let type = coreData ?? plain
    for route in DefaultZoneRoute.candidates(for: subscription, realType: coreData) {
      switch try await ask(route.query(type: type, since: now), in: source.database) {
      case .refused: continue
      case .allowed:
        let pages =
          route.kind == .listing
          ? ", or \(account.pollInterval.text) for each 200 records if that is longer" : ""
        return .ok(
          .indexes,
          "\(subscription.name): \(route.summary(type: type, within: account.checkInterval))\(pages)"
        )
      case .noSuchType:
        return .warning(
          .indexes, "the schema has no record type \(type)",
          remedy: "Check its name, and that the schema is deployed.")
      case .failed(let error):
        return .failed(
          .indexes, "\(subscription.name): \(type) cannot be queried: \(error)",
          remedy: "Check the type's security roles. Other subscriptions are not held up.")
      }
    }
    return .failed(
      .indexes,
      "\(subscription.name): \(DefaultZoneRoute.pushAlone.summary(type: type, within: .zero))",
      remedy: "ckbell tries the indexes again every \(account.checkInterval.text).")
  }

  private mutating func ask(_ query: RecordQuery, in scope: DatabaseScope) async throws -> Answer {
    if let known = answers[scope]?[query] { return known }
    var answer = Answer.allowed
    do {
      _ = try await container.database(scope).list(query, limit: 1)
    } catch let error as CloudKitError where !error.isRetryable {
      answer =
        error.isNotFound ? .noSuchType : error.code == .badRequest ? .refused : .failed(error)
    }
    answers[scope, default: [:]][query] = answer
    return answer
  }
}
