import CloudKitClient
import CloudKitModel
import Configuration
import Inbox
import Platform

/// How a subscription stands with the server.
package enum Enrolment: Sendable {
  /// The server has it, under our id or as an equivalent one under another.
  case active(Subscription)
  /// `register = false`, or a predicate that matches nothing.
  case unregistered
  case absent
  /// The server has something else under our id.
  case different(Subscription)
  case refused(CloudKitError)

  /// Compares what is `wanted` with what the server has.
  package init(of wanted: Subscription?, among existing: [Subscription]) {
    guard let wanted else {
      self = .unregistered
      return
    }
    if let namesake = existing.first(where: { $0.id == wanted.id }) {
      self = namesake.isEquivalent(to: wanted) ? .active(namesake) : .different(namesake)
    } else {
      self =
        existing.first { $0.trigger.isEquivalent(to: wanted.trigger) }.map(Enrolment.active)
        ?? .absent
    }
  }

  /// The subscription whose pushes stand for ours.
  package var subscription: Subscription? {
    if case .active(let subscription) = self { subscription } else { nil }
  }

  package var problem: String? {
    switch self {
    case .active: nil
    case .unregistered: "polling, with nothing saved on the server"
    case .absent: "the server does not have this subscription"
    case .different:
      "polling, because the server has another subscription of this name, probably another computer's. Make the two agree, or rename this one"
    case .refused(let error) where error.code == .authenticationRequired:
      "polling, because subscribing needs a sign-in"
    case .refused(let error) where error.reason.contains("production"):
      "polling, because production refuses a new kind of subscription: \(error). Run it once in development, then deploy the schema"
    case .refused(let error) where error.reason.contains("could not find subscription"):
      "polling, because the server takes this subscription for a duplicate of another: \(error)"
    case .refused(let error): "polling, because the server refuses the subscription: \(error)"
    }
  }
}

/// Makes the server's subscriptions match the configuration. It writes nothing when they do, and
/// changes or deletes only what this computer saved.
@MainLoop
struct Reconciler {
  let container: Container
  let inbox: Inbox
  let profile: Profile
  let isUser: Bool

  /// Returns each watch's enrolment.
  func reconcile(_ wanted: [(watch: Watch, subscription: Subscription?)]) async throws -> [Int64:
    Enrolment]
  {
    var result: [Int64: Enrolment] = [:]
    for scope in DatabaseScope.allCases {
      let here = wanted.filter { $0.watch.source.database == scope }
      var saved = try SavedSubscriptions(inbox: inbox, profile: profile, scope: scope)
      for entry in here { result[entry.watch.id] = .unregistered }
      let subscriptions = here.compactMap(\.subscription)
      guard !subscriptions.isEmpty || !saved.all.isEmpty else { continue }
      do {
        let database = container.database(scope)
        var existing = try await database.subscriptions()
        try await retire(from: database, wanted: subscriptions, existing: &existing, saved: &saved)
        for case (let watch, let subscription?) in here {
          result[watch.id] = try await enrol(
            subscription, in: database, existing: &existing, saved: &saved)
        }
      } catch let error as CloudKitError where isRefusal(error) {
        for entry in here where entry.subscription != nil {
          result[entry.watch.id] = .refused(error)
        }
      }
    }
    return result
  }

  /// Deletes what we saved and no longer want in that form, unless somebody has changed it since.
  private func retire(
    from database: CloudDatabase, wanted: [Subscription], existing: inout [Subscription],
    saved: inout SavedSubscriptions
  ) async throws {
    for (id, entry) in saved.all.sorted(by: { $0.key < $1.key }) {
      let current = existing.first { $0.id == id }
      let isStillWanted = wanted.contains { $0.id == id && $0.isEquivalent(to: entry.sent) }
      let isOurs = current.map(entry.describes) ?? false
      if isOurs, isStillWanted { continue }
      if isOurs {
        try await database.deleteSubscription(id: id)
        existing.removeAll { $0.id == id }
      }
      try saved.set(nil, for: id)
    }
  }

  private func enrol(
    _ wanted: Subscription, in database: CloudDatabase, existing: inout [Subscription],
    saved: inout SavedSubscriptions
  ) async throws -> Enrolment {
    if saved.all[wanted.id] != nil, let ours = existing.first(where: { $0.id == wanted.id }) {
      return .active(ours)
    }
    let enrolment = Enrolment(of: wanted, among: existing)
    guard case .absent = enrolment else { return enrolment }
    // Noted first: a crash after the request must not leave one that nobody owns.
    try saved.set(.init(sent: wanted, stored: wanted), for: wanted.id)
    do {
      let stored = try await database.save(wanted)
      if stored != wanted { try saved.set(.init(sent: wanted, stored: stored), for: wanted.id) }
      existing.append(stored)
      return .active(stored)
    } catch let error as CloudKitError where isRefusal(error) {
      try saved.set(nil, for: wanted.id)
      return .refused(error)
    }
  }

  /// With nobody signed in, a call for a sign-in only says that the world may not subscribe.
  private func isRefusal(_ error: CloudKitError) -> Bool {
    error.isRefusal || !isUser && error.code == .authenticationRequired
  }
}

/// The subscriptions that this computer saved in one database.
@MainLoop
private struct SavedSubscriptions {
  /// The server may store a subscription in other words than it was sent in.
  struct Entry {
    let sent: Subscription
    let stored: Subscription

    func describes(_ other: Subscription) -> Bool {
      other.isEquivalent(to: sent) || other.isEquivalent(to: stored)
    }
  }

  private(set) var all: [String: Entry]
  private let write: (JSON) throws -> Void

  init(inbox: Inbox, profile: Profile, scope: DatabaseScope) throws {
    let name = "subscriptions \(scope.rawValue)"
    all = (try inbox.note(name, of: profile).object ?? [:]).compactMapValues { json in
      Subscription(json: json["sent"]).map {
        Entry(sent: $0, stored: Subscription(json: json["stored"]) ?? $0)
      }
    }
    write = { try inbox.setNote(name, of: profile, to: $0) }
  }

  mutating func set(_ entry: Entry?, for id: String) throws {
    all[id] = entry
    try write(all.mapValues { ["sent": $0.sent, "stored": $0.stored] }.json)
  }
}
