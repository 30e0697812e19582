import AgentAPI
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
