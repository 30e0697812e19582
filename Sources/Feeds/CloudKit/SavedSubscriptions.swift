import CloudKitModel
import Inbox
import Platform

/// The subscriptions that this computer saved in one database.
@MainLoop
struct SavedSubscriptions {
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

  init(ledger: Ledger, profile: Profile, scope: DatabaseScope) throws {
    let name = "subscriptions \(scope.rawValue)"
    all = (try ledger.note(name, of: profile).object ?? [:]).compactMapValues { json in
      Subscription(json: json["sent"]).map {
        Entry(sent: $0, stored: Subscription(json: json["stored"]) ?? $0)
      }
    }
    write = { json in try ledger.commit { try $0.setNote(name, of: profile, to: json) } }
  }

  mutating func replace(with entries: [String: Entry]) throws {
    all = entries
    try write(all.mapValues { ["sent": $0.sent, "stored": $0.stored] }.json)
  }
}
