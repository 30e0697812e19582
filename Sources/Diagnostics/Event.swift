import CloudKitModel
import Platform

/// One thing that happened, as `ckbell log` shows it.
package struct Event: Sendable, Equatable {
  package enum Kind: Sendable, Equatable {
    case request(Request)
    case push(Subject)
    case decision(Outcome, Subject)
    case state
  }

  package struct Request: Sendable, Equatable {
    /// Such as `records/lookup`.
    package let call: String
    /// `nil` if no reply came.
    package let status: Int?
    package let milliseconds: Int
    /// The server's code.
    package let error: String?
    package let id: String?
  }

  /// What a push or a decision is about, as far as that is known.
  package struct Subject: Sendable, Equatable {
    package let subscription: String?
    package let recordName: String?
    package let item: String?

    package init(subscription: String?, recordName: String?, item: String? = nil) {
      self.subscription = subscription
      self.recordName = recordName
      self.item = item
    }
  }

  /// What became of a change.
  package enum Outcome: String, Sendable, JSONRepresentable {
    case banner, summary, foreground, muted, silent, duplicate, ignored
    case quietHours = "quiet-hours"
    case noMatch = "no-match"
    case ownWrite = "own-write"
  }

  package let time: Timestamp
  package let account: String?
  package let kind: Kind
  package let text: String

  package init(
    _ kind: Kind, _ text: String, account: String?, at time: Timestamp = SystemClock.wallTime
  ) {
    self.kind = kind
    self.account = account
    self.time = time
    self.text = text.shortened(to: 2000).printableLine
  }

  package init(
    deciding outcome: Outcome, because reason: String, about subject: Subject, account: String,
    at time: Timestamp
  ) {
    self.init(
      .decision(outcome, subject), "\(outcome.rawValue): \(reason)", account: account, at: time)
  }

  /// For people. No character in it can steer a terminal.
  package var line: String {
    let subject: Subject? =
      switch kind {
      case .push(let subject), .decision(_, let subject): subject
      case .request, .state: nil
      }
    let names = [account, subject?.subscription, subject?.recordName].compactMap(\.self)
    let label = kindName + String(repeating: " ", count: 8 - kindName.count)
    let heading = names.isEmpty ? "" : names.joined(separator: " ").shortened(to: 400) + ": "
    return "\(time.local("%F %T"))\(time.fraction) \(label) \(heading)\(text)".printableLine
  }

  private var kindName: String {
    switch kind {
    case .request: "request"
    case .push: "push"
    case .decision: "decision"
    case .state: "state"
    }
  }

}

extension Event: JSONRepresentable {
  /// `nil` for a kind or an outcome that only a newer release knows.
  package init?(json: JSON) {
    let subject = Subject(
      subscription: json["subscription"].string, recordName: json["recordName"].string,
      item: json["item"].string)
    let kind: Kind
    switch (json["kind"].string, Outcome(named: json["outcome"])) {
    case ("request", _):
      kind = .request(
        Request(
          call: json["call"].string ?? "", status: json["status"].integer.map { Int($0) },
          milliseconds: Int(json["milliseconds"].integer ?? 0), error: json["error"].string,
          id: json["requestID"].string))
    case ("push", _): kind = .push(subject)
    case ("decision", let outcome?): kind = .decision(outcome, subject)
    case ("state", _): kind = .state
    default: return nil
    }
    guard let time = json["time"].string.flatMap(Timestamp.init(iso8601:)) else { return nil }
    self.init(kind, json["text"].string ?? "", account: json["account"].string, at: time)
  }

  package var json: JSON {
    var json: JSON =
      switch kind {
      case .request(let request):
        [
          "call": request.call, "status": request.status, "milliseconds": request.milliseconds,
          "error": request.error, "requestID": request.id,
        ]
      case .push(let subject):
        ["subscription": subject.subscription, "recordName": subject.recordName]
      case .decision(let outcome, let subject):
        [
          "outcome": outcome, "subscription": subject.subscription,
          "recordName": subject.recordName, "item": subject.item,
        ]
      case .state: [:]
      }
    json["time"] = time.preciseISO8601.json
    json["account"] = account?.json ?? .null
    json["kind"] = kindName.json
    json["text"] = text.json
    return json
  }
}

extension Timestamp {
  /// With milliseconds.
  var preciseISO8601: String { iso8601.dropLast() + fraction + "Z" }

  fileprivate var fraction: String { "." + String(1000 + milliseconds % 1000).dropFirst() }
}
