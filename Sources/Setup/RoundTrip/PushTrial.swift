import CloudKitClient
import CloudKitModel
import Configuration
import Platform

/// Finds out which kinds of subscription the server takes, and which of them it pushes for.
@MainLoop
final class PushTrial {
  enum Kind: String, CaseIterable {
    case query, zone, database

    /// It is fixed, so that what a killed run has left is found again.
    var id: String { ZoneID.scratch.name + "." + rawValue }

    var check: Finding.Check {
      switch self {
      case .query: .roundTripPushQuery
      case .zone: .roundTripPushZone
      case .database: .roundTripPushDatabase
      }
    }
  }

  struct TokenRefused: Error, CustomStringConvertible {
    var description: String { "the courier refuses the new device token" }
  }

  private static let duplicateID = ZoneID.scratch.name + ".duplicate"
  static let subscriptionIDs: [String] = Kind.allCases.map(\.id) + [duplicateID]

  /// Why the server would not save one.
  private(set) var refusals: [Kind: CloudKitError] = [:]
  /// How long each took to push.
  private(set) var arrivals: [Kind: Duration] = [:]
  /// How many pushes were not ours, or did not decode.
  private(set) var others: Int = 0
  /// By id. The server may take only one of a shape, and then the user's own database subscription serves.
  private var kinds: [String: Kind] = [:]
  private let database: CloudDatabase
  private let query: RecordQuery
  private let clock: any Timekeeper

  init(database: CloudDatabase, query: RecordQuery, clock: any Timekeeper) {
    self.database = database
    self.query = query
    self.clock = clock
  }

  var saved: [Kind] { Kind.allCases.filter(kinds.values.contains) }

  /// Throws only if the server takes none.
  func subscribe() async throws {
    for kind in Kind.allCases {
      do {
        _ = try await database.save(subscription(kind, id: kind.id))
        kinds[kind.id] = kind
      } catch let error as CloudKitError {
        if kind == .database,
          let own = try await database.subscriptions().first(where: { $0.trigger == .database })
        {
          kinds[own.id] = kind
        } else {
          refusals[kind] = error
        }
      }
    }
    if kinds.isEmpty, let refusal = refusals[.query] { throw refusal }
  }

  /// What the server says to a second subscription of the same shape; `nil` if it takes it.
  func refusalOfDuplicate() async throws -> CloudKitError? {
    do {
      _ = try await database.save(subscription(saved.first ?? .query, id: Self.duplicateID))
      return nil
    } catch let error as CloudKitError {
      return error
    }
  }

  /// Returns once every saved kind has pushed, or the time is up. A subscription takes a while to become
  /// active, so this goes on writing meanwhile.
  func listen(
    to token: DeviceToken, through courier: Courier, for patience: Duration,
    writing write: @escaping @MainLoop () async throws -> Void
  ) async throws {
    let start = clock.uptime
    let pacing = spawn { [clock] () -> (any Error)? in
      while true {
        await clock.sleep(for: .seconds(1))
        guard !Task.isCancelled else { return nil }
        // A write that is cut off could be carried out after the clean-up.
        if case .failure(let error) = await spawn({ await Result(awaiting: write) }).value {
          return error
        }
      }
    }
    let listening = await Result(awaiting: {
      try await clock.withDeadline(patience) {
        try await self.takePushes(to: token, courier, since: start)
      }
    })
    pacing.cancel()
    if let failure = await pacing.value { throw failure }
    do { try listening.get() } catch is DeadlineError { return }
  }

  private func takePushes(to token: DeviceToken, _ courier: Courier, since first: Duration)
    async throws
  {
    while arrivals.count < saved.count {
      let start = clock.uptime
      switch try await courier.poll(
        token, wasHeld: { [clock] in clock.uptime - start >= .seconds(1) }
      ).reply {
      case .push(let push):
        if let kind = push.subscriptionID.flatMap({ kinds[$0] }) {
          arrivals[kind] = arrivals[kind] ?? clock.uptime - first
        } else {
          others += 1
        }
      case .unreadable: others += 1
      case .empty: await clock.sleep(for: .milliseconds(500))
      case .refused: throw TokenRefused()
      }
      try Task.checkCancellation()
    }
  }

  private func subscription(_ kind: Kind, id: String) -> Subscription {
    var info = NotificationInfo()
    info.shouldSendContentAvailable = true
    let trigger: Subscription.Trigger =
      switch kind {
      case .query: .query(query, zone: .scratch, firesOn: [.created], firesOnce: false)
      case .zone: .zone(.scratch)
      case .database: .database
      }
    return Subscription(id: id, trigger: trigger, notificationInfo: info)
  }
}
