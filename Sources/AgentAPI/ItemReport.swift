import CloudKitModel
import Configuration
import Platform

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

  package init(id: String, title: String) { (self.id, self.title, recordKey) = (id, title, id) }

  package init(json: JSON) {
    self.init(id: json["id"].string ?? "", title: json["title"].string ?? "")
    (account, subscription) = (json["account"].string ?? "", json["subscription"].string ?? "")
    (kind, reason) = (json["kind"].string ?? "", ChangeReason(named: json["reason"]))
    (recordKey, recordName) = (json["recordKey"].string ?? id, json["recordName"].string)
    (recordType, zoneName) = (json["recordType"].string, json["zoneName"].string)
    (body, about) = (json["body"].string ?? "", json["about"].string)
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
    return switch (reason, typeName) {
    case (.created, let type?): localized("New {type}", ["type": type])
    case (.updated, let type?): localized("{type} updated", ["type": type])
    case (.deleted, let type?): localized("{type} deleted", ["type": type])
    case (.created, nil): localized("New record")
    case (.updated, nil): localized("Record updated")
    case (.deleted, nil): localized("Record deleted")
    }
  }

  package var isMessage: Bool { kind == Source.Kind.topic.rawValue }
}

/// What has become of an item.
package enum ItemState: String, Sendable, JSONRepresentable {
  case unread, read
  /// A later change to its record has taken its place.
  case superseded
  /// Its record is gone, no longer matches, or was taken back by its sender.
  case withdrawn
  /// It is no longer in the history.
  case removed
}
