import CloudKitModel
import Configuration
import Platform
import Rendering
import Vocabulary

/// An item, as `history`, `watch` and D-Bus give it.
package struct ItemReport: Sendable, Equatable, JSONRepresentable {
  package let id: String
  package var account: String = ""
  package var subscription: String = ""
  package var kind: String = ""
  package var reason: ChangeReason?
  /// The same for every item and row about one record.
  package var recordKey: String
  package var recordName: String?
  package var recordType: String?
  package var zoneName: String?
  package var title: String
  package var body: String = ""
  /// What the record is about, where the title only says what happened to it.
  package var about: String?
  /// The record's type as the app names it.
  package var typeName: String?
  package var state: ItemState = .unread
  package var urgency: Urgency = .normal
  package var receivedAt: Timestamp = Timestamp(milliseconds: 0)
  package var changedAt: Timestamp = Timestamp(milliseconds: 0)

  package init(id: String, title: String) {
    self.id = id
    self.title = title
    recordKey = id
  }

  package init(json: JSON) {
    self.init(id: json["id"].string ?? "", title: json["title"].string ?? "")
    account = json["account"].string ?? ""
    subscription = json["subscription"].string ?? ""
    kind = json["kind"].string ?? ""
    reason = ChangeReason(named: json["reason"])
    recordKey = json["recordKey"].string ?? id
    recordName = json["recordName"].string
    recordType = json["recordType"].string
    zoneName = json["zoneName"].string
    body = json["body"].string ?? ""
    about = json["about"].string
    typeName = json["typeName"].string
    state = json["read"].isTrue ? ItemState(named: json["closed"]) ?? .read : .unread
    urgency = Urgency(named: json["urgency"]) ?? .normal
    receivedAt = json["receivedAt"].time ?? receivedAt
    changedAt = json["changedAt"].time ?? receivedAt
  }

  package var json: JSON {
    [
      "id": id, "account": account, "subscription": subscription, "kind": kind, "reason": reason,
      "recordKey": recordKey, "recordName": recordName, "recordType": recordType,
      "zoneName": zoneName,
      "title": title, "body": body, "about": about, "typeName": typeName, "read": state != .unread,
      "closed": state == .unread ? nil : state, "urgency": urgency,
      "receivedAt": receivedAt.iso8601, "changedAt": changedAt.iso8601,
    ]
  }

  /// The title for the desktop, where a default one is in the user's language.
  package var localizedTitle: String {
    guard about != nil, let reason else { return title }
    return reason.localizedTitle(forType: typeName)

  }

  package var isMessage: Bool { kind == Source.Kind.topic.rawValue }
}
