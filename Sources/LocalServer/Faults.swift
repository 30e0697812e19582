import CloudKitModel

/// The ways in which the local server can be told to misbehave.
package struct Faults: Sendable {
  /// A fault that happens once.
  package enum Event: String, CaseIterable {
    case signIn = "expire-sign-in"
    case syncTokens = "expire-sync-tokens"
    case deviceTokens = "expire-device-tokens"
  }

  /// How the courier ends a poll that has had no push.
  package enum IdleReply: String, CaseIterable, Sendable {
    case empty, object, close
    case notFound = "404"
    case timeout = "408"
  }

  package struct SettingError: Error, CustomStringConvertible {
    package let description: String
  }

  /// The share of pushes affected, from 0 to 1.
  package var dropPushes = 0.0, duplicatePushes = 0.0, prunePushes = 0.0
  package var delayPushes = Duration.zero, lagQueries = Duration.zero
  /// How long a new subscription fires nothing.
  package var delaySubscriptions = Duration.zero
  /// The `retryAfter` with which every API call is refused.
  package var throttle = Duration.zero
  package var clockAhead = Duration.zero, clockBehind = Duration.zero
  package var hangAPI = false, hangCourier = false, emptyReplies = false, captivePortal = false
  package var refuseTokens = false, refuseSubscriptions = false, singleUseTokens = false
  package var emptyPages = false
  package var missingIndexes: Set<String> = []
  /// Where this is not empty, no other field is indexed.
  package var onlyIndexes: Set<String> = []
  package var latency = Duration.zero
  /// In bytes a second; 0 for no limit.
  package var bandwidth = 0
  /// How long the courier holds a poll; 0 for ever.
  package var idleAfter = Duration.zero
  package var idleReply = IdleReply.empty
  /// A signed GET must leave the body's hash empty.
  package var strictSignatures = false
  /// A listing of subscriptions leaves out their zones.
  package var omitZones = false
  /// A change feed pays no heed to `desiredRecordTypes`.
  package var ignoreRecordTypes = false

  /// A web token that no longer works is answered with 401, not 421.
  package var lapsed401 = false
  /// A request that fails uses its web token up too, and its reply has the next.
  package var tokensInErrors = false
  package var readOnlyShares = false

  package init() {}

  private static var shares: [String: WritableKeyPath<Faults, Double>] {
    [
      "drop-pushes": \.dropPushes, "duplicate-pushes": \.duplicatePushes,
      "prune-pushes": \.prunePushes,
    ]
  }

  private static var durations: [String: WritableKeyPath<Faults, Duration>] {
    [
      "delay-pushes": \.delayPushes, "lag-queries": \.lagQueries, "throttle": \.throttle,
      "clock-ahead": \.clockAhead, "clock-behind": \.clockBehind, "latency": \.latency,
      "idle-after": \.idleAfter, "delay-subscriptions": \.delaySubscriptions,
    ]
  }

  private static var switches: [String: WritableKeyPath<Faults, Bool>] {
    [
      "hang-api": \.hangAPI, "hang-courier": \.hangCourier, "empty-replies": \.emptyReplies,
      "captive-portal": \.captivePortal, "refuse-tokens": \.refuseTokens,
      "refuse-subscriptions": \.refuseSubscriptions, "single-use-tokens": \.singleUseTokens,
      "empty-pages": \.emptyPages, "strict-signatures": \.strictSignatures,
      "omit-zones": \.omitZones, "ignore-record-types": \.ignoreRecordTypes,
      "lapsed-401": \.lapsed401, "tokens-in-errors": \.tokensInErrors,
      "read-only-shares": \.readOnlyShares,
    ]
  }

  package static var names: [String] {
    (Array(shares.keys) + durations.keys + switches.keys + Event.allCases.map(\.rawValue)
      + ["missing-indexes", "only-indexes", "bandwidth", "idle-reply", "none"]).sorted()
  }

  func isIndexed(_ field: String) -> Bool {
    !missingIndexes.contains(field) && (onlyIndexes.isEmpty || onlyIndexes.contains(field))
  }

  /// Applies `NAME` or `NAME=VALUE`, and returns the event if it names one.
  mutating func apply(_ setting: String) throws(SettingError) -> Event? {
    let (name, value) = setting.halves(around: "=") ?? (setting, "")
    func refusal(_ wanted: String) -> SettingError {
      SettingError(description: "the fault \(name) takes \(wanted), not '\(value)'")
    }
    if let path = Self.shares[name] {
      guard let share = value.isEmpty ? 1 : Double(value), (0...1).contains(share) else {
        throw refusal("a share from 0 to 1")
      }
      self[keyPath: path] = share
    } else if let path = Self.durations[name] {
      guard let duration = Duration(parsing: value) else { throw refusal("a duration such as 3s") }
      self[keyPath: path] = duration
    } else if let path = Self.switches[name] {
      guard let isOn = ["": true, "true": true, "false": false][value] else {
        throw refusal("true or false")
      }
      self[keyPath: path] = isOn
    } else if name == "missing-indexes" {
      missingIndexes = Set(value.split(separator: ",").map(\.trimmed))
    } else if name == "only-indexes" {
      onlyIndexes = Set(value.split(separator: ",").map(\.trimmed))
    } else if name == "bandwidth" {
      guard let rate = Int(value), rate >= 0 else { throw refusal("a number of bytes a second") }
      bandwidth = rate
    } else if name == "idle-reply" {
      guard let reply = IdleReply(rawValue: value) else {
        throw refusal("one of " + IdleReply.allCases.map(\.rawValue).joined(separator: ", "))
      }
      idleReply = reply
      if idleAfter == .zero { idleAfter = .seconds(2) }
    } else if name == "none" {
      self = Faults()
    } else if Event(rawValue: name) == nil {
      throw SettingError(
        description:
          "there is no fault '\(name)'. Choose from \(Self.names.joined(separator: ", "))")
    }
    return Event(rawValue: name)
  }

  var json: JSON {
    var result: JSON = [
      "missing-indexes": missingIndexes.sorted(), "only-indexes": onlyIndexes.sorted(),
      "bandwidth": bandwidth, "idle-reply": idleReply.rawValue,
    ]
    for (name, path) in Self.shares { result[name] = self[keyPath: path].json }
    for (name, path) in Self.durations { result[name] = self[keyPath: path].text.json }
    for (name, path) in Self.switches { result[name] = self[keyPath: path].json }
    return result
  }
}
