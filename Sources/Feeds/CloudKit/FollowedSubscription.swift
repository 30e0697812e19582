import CloudKitModel
import Configuration
import Inbox
import Platform
import Vocabulary

/// One subscription while its feed runs: its watch, and how reading it goes.
@MainLoop
final class FollowedSubscription {
  var watch: Watch {
    didSet {
      source = watch.source
      trackID = watch.trackID
    }
  }
  /// Stored, since each push reads them of every subscription, and a watch is large to copy.
  let id: Int64
  private(set) var source: Source
  private(set) var trackID: Int64
  /// `nil` until the server has been asked.
  var serverState: ServerState?
  /// The server's name for the record type, where Core Data makes it differ.
  private(set) var realType: String?
  /// Why that is not known yet. Until it is, nothing is saved, read or listed under a guessed name.
  var typeFailure: CloudKitError?
  /// Why its list of records could not be loaded.
  var listFailure: (any Error)?
  private(set) var isTypeSettled = false
  var reach: ServerReach = .everyFilter
  /// How its default zone was last read.
  var route: DefaultZoneRoute?
  /// Its record type does not exist yet, as in a fresh container.
  var lacksType = false
  /// Whether listings go on finding its deletions, so that its matches must not be forgotten.
  var isListed = false
  /// How many pages its last listing had.
  var listingPages = 0

  /// When the server's clock has surely passed a new baseline.
  var startsAt = Duration.zero
  /// The first scan, or the backlog of an absence, that is under way.
  var work: Progress.Work?
  var recordsRead = 0

  /// Why the last reading of each zone fell short. `nil` stands for the list of zones.
  var readFailures: [ZoneID?: ReadFailure] = [:]
  private(set) var retryAt: Duration?
  private var retries = 0

  init(_ watch: Watch) {
    self.watch = watch
    id = watch.id
    source = watch.source
    trackID = watch.trackID
  }

  var settings: SubscriptionSettings { watch.settings }

  /// The server refuses to push for it, and there is no route to catch up by either.
  var isCutOff: Bool {
    guard case .refused = serverState else { return false }
    return route == .pushAlone || lacksType
  }

  /// Whether each push of the server's subscription is about a record that matches.
  var isEvaluatedByServer: Bool {
    guard case .query(let saved, _, _, _) = serverState?.subscription?.trigger else { return false }
    let whole = settings.subscription(realType: realType)
    guard case .query(let query, _, _, _) = whole?.trigger, !source.predicate.hasAlternatives else {
      return false
    }
    return saved.filters.count == query.filters.count
  }

  /// Whether the server may take it without its filters, as when one lacks its index.
  func canBeWidened(after state: ServerState) -> Bool {
    guard case .refused(let error) = state, error.code == .badRequest, settings.canBeWidened,
      case .query(let query, _, _, _) = settings.subscription(realType: realType, reach: reach)?
        .trigger
    else { return false }
    return query.filters.contains { $0.key != .field(CoreData.entityField) }
  }

  /// Waiting for a zone to be made is no failure.
  var isFailing: Bool {
    typeFailure != nil || listFailure != nil || readFailures.values.contains(where: \.isFault)
  }

  /// Core Data keeps nothing in a private default zone, so the plain name is the one to ask for there.
  var typeInDefaultZone: String { (source.zone == nil ? nil : realType) ?? source.recordType ?? "" }

  func settle(realType type: String?) {
    realType = type
    typeFailure = nil
    isTypeSettled = true
  }

  /// Tries again after a delay that grows to `cap`.
  func planRetry(upTo cap: Duration, on clock: any Timekeeper) {
    var backoff = Backoff(cap: cap, failures: retries)
    retryAt = clock.uptime + backoff.next(on: clock)
    retries += 1
  }

  func takeRetry(at now: Duration) -> Bool {
    guard let due = retryAt, due <= now else { return false }
    retryAt = nil
    return true
  }

  func clearReadFailure(in zone: ZoneID?) {
    readFailures[zone] = nil
    if readFailures.isEmpty { retries = 0 }
  }
}

extension PushNotification {
  /// A push that does not name its database may be about any.
  @MainLoop
  func mayConcern(_ subscription: FollowedSubscription) -> Bool {
    database == nil || database == subscription.source.database
  }
}

/// Why a catch-up fell short.
enum ReadFailure: CustomStringConvertible {
  case missingZone(ZoneID)
  case failed(ZoneID?, any Error)

  var isFault: Bool { if case .failed = self { true } else { false } }

  var description: String {
    switch self {
    case .missingZone(let zone): "waiting for the zone \(zone.name), which does not exist"
    case .failed(let zone, let error):
      "the server does not list the changes\(zone.map { " of " + $0.name } ?? ""): \(error). ckbell keeps trying"
    }
  }
}
