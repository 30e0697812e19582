import CloudKitModel
import FoundationEssentials
import Platform

extension APICall {
  func listSubscriptions() throws -> JSON {
    let entries = try ownSubscriptions().map { stored in
      var entry = stored.subscription.json
      if cloud.faults.omitZones {
        entry["zoneID"] = .null
        entry["zoneWide"] = .null
      }
      return entry
    }
    return ["subscriptions": entries]
  }

  func lookupSubscriptions() throws -> JSON {
    _ = try signedInUser()
    let entries = try batch("subscriptions").map { wanted in
      try entry(for: ["subscriptionID": wanted["subscriptionID"]]) {
        try existing(wanted).subscription.json
      }
    }
    return ["subscriptions": entries]
  }

  func modifySubscriptions() throws -> JSON {
    _ = try signedInUser()
    let entries = try batch("operations").map { operation in
      var sent = operation["subscription"]
      sent["subscriptionID"] = .string(sent["subscriptionID"].string ?? UUID().uuidString)
      return try entry(for: ["subscriptionID": sent["subscriptionID"]]) {
        switch operation["operationType"].string {
        case "create", "update": return try save(sent).json
        case "delete":
          try store.delete(try existing(sent))
          return ["subscriptionID": sent["subscriptionID"], "deleted": true]
        default: throw CloudKitError(.badRequest, "operationType must be create, update or delete")
        }
      }
    }
    return ["subscriptions": entries]
  }

  private func ownSubscriptions() throws -> [StoredSubscription] {
    try store.subscriptions(of: signedInUser(), scope: scope, in: space)
  }

  private func existing(_ json: JSON) throws -> StoredSubscription {
    guard
      let found = try ownSubscriptions().first(where: {
        $0.subscription.id == json["subscriptionID"].string
      })
    else { throw CloudKitError(.notFound, "Subscription not found") }
    return found
  }

  private func save(_ json: JSON) throws -> Subscription {
    guard let subscription = Subscription(json: json) else {
      throw CloudKitError(
        .badRequest, "the subscription's type is unknown, or its query or zone is missing")
    }
    try validate(subscription, sent: json)
    let isDuplicate = try ownSubscriptions().contains {
      $0.subscription.id != subscription.id
        && $0.subscription.trigger.isEquivalent(to: subscription.trigger)
    }
    if isDuplicate || cloud.faults.refuseSubscriptions {
      throw CloudKitError(.internalError, "could not find subscription we just created")
    }
    try checkDeployment(of: subscription)
    let stored = StoredSubscription(
      space: space, scope: scope, user: try signedInUser(), subscription: subscription)
    try store.save(stored)
    let delay = cloud.faults.delaySubscriptions
    cloud.activations[stored.key] = delay > .zero ? cloud.clock.uptime + delay : nil
    return subscription
  }

  private func validate(_ subscription: Subscription, sent: JSON) throws {
    let isAllowed: Bool
    switch subscription.trigger {
    case .query(let query, let zone, let reasons, _):
      guard !reasons.isEmpty, reasons.count == sent["firesOn"].elements.count else {
        throw CloudKitError(.badRequest, "firesOn must list any of create, update and delete")
      }
      try cloud.checkAgainstSchema(query, isSubscription: true)
      if !query.filters.isEmpty { _ = try validatedQuery(sent["query"]) }
      isAllowed = scope != .shared
      if isAllowed, let zone { _ = try self.zone(zone.json) }
    case .zone(let zone):
      isAllowed = scope == .private && !zone.isDefault
      if isAllowed { _ = try self.zone(zone.json) }
    case .database: isAllowed = scope != .public
    }
    guard isAllowed else {
      throw CloudKitError(
        .badRequest, "this kind of subscription is not allowed in this database or zone")
    }
    guard subscription.notificationInfo.desiredKeys.count <= 5 else {
      throw CloudKitError(.badRequest, "notification additional fields limit exceeded")
    }
  }

  /// Production takes a query subscription only after one of its shape was saved in development.
  /// Here, every development schema counts as deployed.
  private func checkDeployment(of subscription: Subscription) throws {
    guard case .query(let query, _, let reasons, _) = subscription.trigger else { return }
    let shape: JSON = [
      "type": query.recordType, "firesOn": reasons.map(\.verb).sorted(),
      "info": subscription.notificationInfo,
      "filters": query.filters.map { "\($0.key?.schemaName ?? "") \($0.comparator.rawValue)" }
        .sorted(),
    ]
    if space.environment == .development {
      try store.database.run("INSERT OR IGNORE INTO shapes VALUES (\(space.container), \(shape))")
    } else if try store.database.first(
      "SELECT 1 FROM shapes WHERE container = \(space.container) AND shape = \(shape)",
      { $0.bool() }) == nil
    {
      throw CloudKitError(
        .badRequest, "attempting to create a subscription in a production container")
    }
  }
}
