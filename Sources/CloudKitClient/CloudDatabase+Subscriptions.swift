import CloudKitModel

extension CloudDatabase {
  /// Every subscription that the user has here, the app's own included.
  public func subscriptions() async throws -> [Subscription] {
    try await subscriptions(completing: [])
  }

  /// A listing may leave out a subscription's zone. It is then taken from its namesake in `known`.
  package func subscriptions(completing known: [Subscription]) async throws -> [Subscription] {
    let zones = Dictionary(known.map { ($0.id, $0.json["zoneID"]) }) { first, _ in first }
    return try soundEntries("subscriptions", of: await call("subscriptions/list")).compactMap {
      listed in
      var entry = listed
      if entry["zoneID"] == .null, !entry["zoneWide"].isTrue,
        let id = entry["subscriptionID"].string
      {
        entry["zoneID"] = zones[id] ?? .null
      }
      return Subscription(json: entry)
    }
  }

  /// Saves up to 200 subscriptions in one request.
  package func save(all subscriptions: [Subscription]) async throws -> [Result<
    Subscription, CloudKitError
  >] {
    try await zip(subscriptions, modify(subscriptions: subscriptions.map(\.json), "create")).map {
      sent, entry in
      CloudKitError(json: entry).map(Result.failure) ?? .success(Subscription(json: entry) ?? sent)
    }
  }

  /// Deletes subscriptions. One that is gone already is no failure.
  package func deleteSubscriptions(ids: [String]) async throws {
    for batch in ids.batches(of: 200) {
      let entries = try await modify(subscriptions: batch.map { ["subscriptionID": $0] }, "delete")
      if let error = entries.compactMap(CloudKitError.init(json:)).first(where: { !$0.isNotFound })
      {
        throw error
      }
    }
  }

  /// Returns the subscription as the server stored it.
  @discardableResult
  public func save(_ subscription: Subscription) async throws -> Subscription {
    Subscription(json: try await modify(subscription: subscription.json, "create")) ?? subscription
  }

  public func deleteSubscription(id: String) async throws {
    _ = try await modify(subscription: ["subscriptionID": id], "delete")
  }

  private func modify(subscription: JSON, _ type: String) async throws -> JSON {
    let entry = try await modify(subscriptions: [subscription], type)[0]
    if let error = CloudKitError(json: entry) { throw error }
    return entry
  }

  private func modify(subscriptions: [JSON], _ type: String) async throws -> [JSON] {
    let operations = subscriptions.map { ["operationType": type, "subscription": $0] as JSON }
    let entries = try entries(
      "subscriptions", of: await call("subscriptions/modify", ["operations": operations]))
    guard entries.count == subscriptions.count else { throw container.unexpectedReply }
    return entries
  }
}
