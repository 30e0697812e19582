import CloudKitModel

/// The result of one of `doctor`'s checks.
package struct Finding: Sendable, JSONRepresentable {
  package enum Outcome: String, Sendable, JSONRepresentable {
    case ok, warning, failed
  }

  package enum Check: String, Sendable, JSONRepresentable {
    case configuration, secrets, network, tls, clock, account, indexes, subscriptions, courier
    case daemon, agent, autostart, handler, browser
  }

  package let check: Check
  package var account: String?
  package let outcome: Outcome
  package let detail: String
  package let remedy: String?

  static func ok(_ check: Check, _ detail: String) -> Finding {
    Finding(check: check, outcome: .ok, detail: detail, remedy: nil)
  }

  static func warning(_ check: Check, _ detail: String, remedy: String) -> Finding {
    Finding(check: check, outcome: .warning, detail: detail, remedy: remedy)
  }

  static func failed(_ check: Check, _ detail: String, remedy: String) -> Finding {
    Finding(check: check, outcome: .failed, detail: detail, remedy: remedy)
  }

  package var json: JSON {
    ["check": check, "account": account, "result": outcome, "detail": detail, "remedy": remedy]
  }
}
