import CloudKitModel

/// The result of one of `doctor`'s checks.
package struct Finding: Sendable, JSONRepresentable {
  package enum Outcome: String, Sendable, JSONRepresentable {
    case ok, warning, failed
  }

  package enum Check: String, Sendable, JSONRepresentable {
    case configuration, secrets, network, tls, clock, account, indexes, subscriptions, courier
    case daemon, agent, store, autostart, handler, browser, release
    case roundTripSignIn = "round-trip/sign-in"
    case roundTripZone = "round-trip/zone"
    case roundTripSubscribe = "round-trip/subscribe"
    case roundTripPushToken = "round-trip/push-token"
    case roundTripSave = "round-trip/save"
    case roundTripPush = "round-trip/push"
    case roundTripPushQuery = "round-trip/push-query"
    case roundTripPushZone = "round-trip/push-zone"
    case roundTripPushDatabase = "round-trip/push-database"
    case roundTripDuplicate = "round-trip/duplicate"
    case roundTripClear = "round-trip/clear"
    case roundTripChanges = "round-trip/changes"
    case roundTripLookup = "round-trip/lookup"
    case roundTripEdit = "round-trip/edit"
    case roundTripDelete = "round-trip/delete"
    case roundTripCleanUp = "round-trip/clean-up"
  }

  package let check: Check
  package var account: String?
  package let outcome: Outcome
  package let detail: String
  package let remedy: String?
  /// How long a step of the round trip took.
  package var duration: Duration?

  static func ok(_ check: Check, _ detail: String) -> Finding {
    Finding(check: check, outcome: .ok, detail: detail, remedy: nil)
  }

  static func warning(_ check: Check, _ detail: String, remedy: String) -> Finding {
    Finding(check: check, outcome: .warning, detail: detail, remedy: remedy)
  }

  static func failed(_ check: Check, _ detail: String, remedy: String) -> Finding {
    Finding(check: check, outcome: .failed, detail: detail, remedy: remedy)
  }

  /// What follows the outcome on its line.
  package var summary: String {
    let subject = [account, check.rawValue].compactMap(\.self).joined(separator: " ")
    return "\(subject): \(detail)\(duration.map { " (\($0.milliseconds) ms)" } ?? "")".printableLine
  }

  var lines: [String] {
    ["\(outcome.rawValue): \(summary)", remedy.map { "  " + $0 }].compactMap(\.self)
  }

  package var json: JSON {
    [
      "check": check, "account": account, "result": outcome, "detail": detail, "remedy": remedy,
      "milliseconds": duration?.milliseconds,
    ]
  }
}
