import AgentAPI
import CloudKitModel
import Inbox
import Platform

extension Item {
  /// The item as clients get it.
  package var report: ItemReport {
    var report = ItemReport(id: id, title: title)
    report.account = account
    report.subscription = subscription
    report.kind = kind
    report.reason = reason
    report.recordKey = fingerprint(key)
    report.recordName = address?.name
    report.recordType = recordType
    report.zoneName = address?.zone.name
    report.body = body
    report.state = closure ?? .unread
    report.urgency = urgency
    report.receivedAt = receivedAt
    report.changedAt = changedAt
    report.about = about
    report.typeName = typeName
    return report
  }
}

extension Subject {
  /// A record by itself is given as an item that has been read.
  var report: ItemReport {
    if let item = self as? Item { return item.report }
    var report = ItemReport(id: id, title: localizedTitle)
    report.account = account
    report.subscription = subscriptionName
    report.recordKey = fingerprint(key)
    report.recordName = address?.name
    report.recordType = recordType
    report.typeName = recordType.map(CoreData.plain)
    report.zoneName = address?.zone.name
    report.state = .read
    if let reference = self as? RecordReference {
      report.changedAt = reference.changedAt
      report.receivedAt = reference.changedAt
    }
    return report
  }
}
