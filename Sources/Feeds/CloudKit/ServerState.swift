import CloudKitModel

/// Whether the server has a subscription.
package enum ServerState: Sendable {
  /// The server has it, under our id or as an equivalent one under another.
  case active(Subscription)
  /// `register = false`, or a predicate that matches nothing.
  case unregistered
  case absent
  /// The server has something else under our id.
  case different(Subscription)
  case refused(CloudKitError)
  /// It has not been offered, since the server did not tell whether its type is Core Data's.
  case undecided(CloudKitError)

  /// Compares what is `wanted` with what the server has.
  package init(of wanted: Subscription?, among existing: [Subscription]) {
    guard let wanted else {
      self = .unregistered
      return
    }
    if let namesake = existing.first(where: { $0.id == wanted.id }) {
      self = namesake.covers(wanted) ? .active(namesake) : .different(namesake)
    } else {
      self =
        existing.first { $0.trigger.isEquivalent(to: wanted.trigger) }.map(ServerState.active)
        ?? .absent
    }
  }

  /// The subscription whose pushes stand for ours.
  package var subscription: Subscription? {
    if case .active(let subscription) = self { subscription } else { nil }
  }

  /// Whether the server has not said no, so that it is worth asking again soon.
  var isRetryable: Bool {
    switch self {
    case .refused(let error): error.isRetryable && !error.tellsOfDuplicateSubscription
    case .undecided: true
    case .active, .unregistered, .absent, .different: false
    }
  }

  package var problem: String? {
    switch self {
    case .active: nil
    case .unregistered: "polling, with nothing saved on the server"
    case .undecided(let error):
      "the server does not tell which name the record type has: \(error). ckbell keeps trying"
    case .absent: "the server does not have this subscription"
    case .different:
      "polling, because the server has another subscription of this name, probably another computer's. Make the two agree, or rename this one"
    case .refused(let error) where error.code == .authenticationRequired:
      "polling, because subscribing needs a sign-in"
    case .refused(let error) where error.reason.contains("production"):
      "polling, because production refuses a new kind of subscription: \(error). Run it once in development, then deploy the schema"
    case .refused(let error) where error.tellsOfDuplicateSubscription:
      "polling, because the server takes this subscription for a duplicate of another: \(error)"
    case .refused(let error) where error.reason.contains("not marked"):
      "polling, because the server lacks an index, and one with an alert cannot be widened: \(error)"
    case .refused(let error): "polling, because the server refuses the subscription: \(error)"
    }
  }
}

extension CloudKitError {
  /// The server says so with `INTERNAL_ERROR`.
  fileprivate var tellsOfDuplicateSubscription: Bool {
    reason.contains("could not find subscription")
  }
}

extension Subscription {
  /// Whether it is `other`, with none or some of its filters left out.
  func covers(_ other: Subscription) -> Bool {
    guard case .query(var narrow, let zone, let reasons, let once) = other.trigger,
      case .query(let wide, _, _, _) = trigger, wide.filters.count < narrow.filters.count
    else { return isEquivalent(to: other) }
    narrow.filters.removeAll { filter in
      !wide.filters.contains { $0.key == filter.key && $0.comparator == filter.comparator }
    }
    var widened = other
    widened.trigger = .query(narrow, zone: zone, firesOn: reasons, firesOnce: once)
    return isEquivalent(to: widened)
  }
}
