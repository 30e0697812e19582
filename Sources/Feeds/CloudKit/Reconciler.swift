import CloudKitClient
import CloudKitModel
import Configuration
import Inbox
import Platform

/// Makes the server's subscriptions match the configuration. It writes nothing when they do, and
/// changes or deletes only what this computer saved.
@MainLoop
struct Reconciler {
  let container: Container
  let ledger: Ledger
  let profile: Profile
  let isUser: Bool
  /// Throws an error again if it concerns the whole account.
  var rethrowIfAccountWide: @MainLoop (any Error) async throws -> Void = { throw $0 }

  /// The ids to leave as they are on the server, since it is not known just now what they should be.
  var undecided: Set<String> = []

  /// Returns the state of each of `wanted`.
  func reconcile(_ wanted: [(scope: DatabaseScope, subscription: Subscription?)]) async throws
    -> [ServerState]
  {
    var serverStates: [String: ServerState] = [:]
    for scope in DatabaseScope.allCases {
      let here = wanted.filter { $0.scope == scope }.compactMap(\.subscription)
      var saved = try SavedSubscriptions(ledger: ledger, profile: profile, scope: scope)
      guard !here.isEmpty || !saved.all.isEmpty else { continue }
      do {
        let database = container.database(scope)
        var existing = try await database.subscriptions(
          completing: saved.all.values.map(\.sent) + here)
        if saved.all.isEmpty, try ledger.hasLostNotes {
          try recognize(here, among: existing, in: &saved)
        }
        do {
          try await retire(from: database, wanted: here, existing: &existing, saved: &saved)
        } catch {
          // Only those that wait for their old form to go are affected.
          let refusal = try await refusal(from: error)
          for subscription in here
          where saved.all[subscription.id]?.sent.isEquivalent(to: subscription) == false {
            serverStates[subscription.id] = .refused(refusal)
          }
        }
        let rest = here.filter { serverStates[$0.id] == nil }
        serverStates.merge(
          try await register(rest, in: database, existing: existing, saved: &saved)
        ) {
          $1
        }
      } catch {
        let refusal = try await refusal(from: error)
        for subscription in here { serverStates[subscription.id] = .refused(refusal) }
      }
    }
    return wanted.map { $0.subscription.flatMap { serverStates[$0.id] } ?? .unregistered }
  }

  /// After damage to the store, one that is just as this computer would save it is taken for its own.
  private func recognize(
    _ wanted: [Subscription], among existing: [Subscription], in saved: inout SavedSubscriptions
  ) throws {
    var entries: [String: SavedSubscriptions.Entry] = [:]
    for subscription in wanted {
      if let stored = existing.first(where: {
        $0.id == subscription.id && $0.isEquivalent(to: subscription)
      }) {
        entries[subscription.id] = .init(sent: subscription, stored: stored)
      }
    }
    if !entries.isEmpty { try saved.replace(with: entries) }
  }

  /// Deletes all that this computer saved.
  func retireAll() async throws {
    for scope in DatabaseScope.allCases {
      var saved = try SavedSubscriptions(ledger: ledger, profile: profile, scope: scope)
      guard !saved.all.isEmpty else { continue }
      let database = container.database(scope)
      var existing = try await database.subscriptions(completing: saved.all.values.map(\.sent))
      try await retire(from: database, wanted: [], existing: &existing, saved: &saved)
    }
  }

  /// Deletes what we saved and no longer want in that form, unless somebody has changed it since.
  private func retire(
    from database: CloudDatabase, wanted: [Subscription], existing: inout [Subscription],
    saved: inout SavedSubscriptions
  ) async throws {
    let ours = saved.all.filter { id, entry in
      existing.contains { $0.id == id && entry.describes($0) }
    }
    let kept = ours.filter { id, entry in
      undecided.contains(id) || wanted.contains { $0.id == id && $0.isEquivalent(to: entry.sent) }
    }
    let unwanted = Set(ours.keys).subtracting(kept.keys)
    try await database.deleteSubscriptions(ids: unwanted.sorted())
    existing.removeAll { unwanted.contains($0.id) }
    if kept.count != saved.all.count { try saved.replace(with: kept) }
  }

  /// Returns the states by the ids of `wanted`.
  private func register(
    _ wanted: [Subscription], in database: CloudDatabase, existing: [Subscription],
    saved: inout SavedSubscriptions
  ) async throws -> [String: ServerState] {
    var serverStates: [String: ServerState] = [:]
    var absent: [Subscription] = []
    for subscription in wanted {
      if saved.all[subscription.id] != nil,
        let ours = existing.first(where: { $0.id == subscription.id })
      {
        serverStates[subscription.id] = .active(ours)
        continue
      }
      let serverState = ServerState(of: subscription, among: existing + absent)
      serverStates[subscription.id] = serverState
      if case .absent = serverState { absent.append(subscription) }
    }
    guard !absent.isEmpty else { return serverStates }
    // Noted first: a crash after the request must not leave one that nobody owns.
    var entries = saved.all
    for subscription in absent {
      entries[subscription.id] = .init(sent: subscription, stored: subscription)
    }
    try saved.replace(with: entries)
    var outcomes: [String: ServerState] = [:]
    for batch in absent.batches(of: 200) {
      for (sent, outcome) in zip(batch, try await save(batch, in: database)) {
        outcomes[sent.id] = outcome
        // A request that failed on its way may have been carried out.
        guard !outcome.isRetryable else { continue }
        entries[sent.id] = outcome.subscription.map { .init(sent: sent, stored: $0) }
      }
    }
    try saved.replace(with: entries)
    // Sections with the same trigger fare as the first of them did.
    return Dictionary(
      uniqueKeysWithValues: serverStates.map { id, serverState in
        (id, outcomes[serverState.subscription?.id ?? id] ?? serverState)
      })
  }

  /// A request that is refused as a whole is split, so that one subscription cannot fail the rest.
  /// One that gets no answer is not, since each half would hang as long.
  private func save(_ batch: [Subscription], in database: CloudDatabase) async throws
    -> [ServerState]
  {
    do {
      return try await database.save(all: batch).map { result in
        switch result {
        case .success(let stored): .active(stored)
        case .failure(let error): .refused(error)
        }
      }
    } catch {
      let stated = try await refusal(from: error)
      guard batch.count > 1, error is CloudKitError, stated.code != .authenticationRequired,
        stated.code != .authenticationFailed
      else {
        return batch.map { _ in .refused(stated) }
      }
      let half = batch.count / 2
      return try await save(Array(batch[..<half]), in: database)
        + save(Array(batch[half...]), in: database)
    }
  }

  /// Throws the error again if it concerns the whole account.
  private func refusal(from error: any Error) async throws -> CloudKitError {
    let stated = error as? CloudKitError ?? CloudKitError(.tryAgainLater, "\(error)")
    if !isRefusal(stated) { try await rethrowIfAccountWide(error) }
    return stated
  }

  /// With nobody signed in, a call for credentials only says that the world, or a key, may not subscribe.
  private func isRefusal(_ error: CloudKitError) -> Bool {
    error.isRefusal || (!isUser && error.meaning == .notSignedIn)
  }
}
