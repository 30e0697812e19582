import AgentAPI
import CloudKitModel
import Configuration
import Diagnostics
import Platform

/// One change to one record, as one subscription saw it.
package struct Item: Sendable, Equatable {
  /// Where the title and body come from. Of several items for one change, the highest is shown.
  package enum Wording: Int64, Sendable, Comparable {
    /// A push's text, standing in while its record is looked up. It is not part of the history.
    case provisional = -1
    case generic, pushed, configured

    package static func < (left: Self, right: Self) -> Bool { left.rawValue < right.rawValue }
  }

  /// How far the item has come on its way to the screen.
  package enum Stage: String, Sendable {
    case waiting
    /// Held back by a mute or by quiet hours.
    case postponed
    case unannounced
    case onBanner = "on-banner"
    case inSummary = "in-summary"
  }

  package internal(set) var sequence: Int64 = 0
  /// Random, because any web page can follow a `ckbell://` link.
  package let id: String
  package let profile: Int64
  package let account: String
  /// The section's name, or the id of one of the app's own subscriptions.
  package let subscription: String
  /// Whether `subscription` names a section.
  package let isConfigured: Bool
  package let kind: String
  package let reason: ChangeReason?
  /// Shared by all items about one record, which also share a banner.
  package let key: String
  let tag: String
  package let address: RecordAddress?
  package let recordType: String?
  package let title: String
  package let body: String
  package let wording: Wording
  package internal(set) var traits: Traits
  package let urgency: Urgency
  /// By the server's clock.
  package let changedAt: Timestamp
  package let receivedAt: Timestamp
  package let isSilent: Bool
  package let isMissed: Bool
  /// Why it is no longer unread.
  package internal(set) var closure: ItemState?
  package internal(set) var stage: Stage

  package var isRead: Bool { closure != nil }

  package var subject: Event.Subject {
    Event.Subject(subscription: subscription, recordName: address?.name, item: id)
  }

  package func templateValues(
    record: Record?, references: [String: Record] = [:], file: String? = nil
  ) -> Template.Values {
    var values = Template.Values(
      address: address, record: record, reason: reason, subscription: subscription)
    values.variables[.type] = values.variables[.type] ?? recordType.map(CoreData.plain)
    values.variables[.file] = file
    (values.variables[.changes], values.variables[.user]) = (traits.changes, traits.user)
    values.references = references
    return values
  }
}

extension Item {
  package var report: ItemReport {
    var report = ItemReport(id: id, title: title)
    (report.account, report.subscription, report.kind, report.reason) = (
      account, subscription, kind, reason
    )
    (report.recordKey, report.recordName) = (fingerprint(key), address?.name)
    (report.recordType, report.zoneName, report.body) = (recordType, address?.zone.name, body)
    (report.state, report.urgency) = (closure ?? .unread, urgency)
    (report.receivedAt, report.changedAt) = (receivedAt, changedAt)
    report.about = traits.about ?? (wording == .generic && reason != nil ? body : nil)
    report.typeName = traits.typeName ?? recordType.map(CoreData.plain)
    return report
  }
}

extension Template.Values {
  package init(
    address: RecordAddress?, record: Record?, reason: ChangeReason?, subscription: String
  ) {
    let variables: [Template.Variable: String?] = [
      .name: address?.name, .zone: address?.zone.name, .type: record?.displayType,
      .reason: reason?.rawValue, .subscription: subscription,
    ]
    self.init(record: record, variables: variables.compactMapValues(\.self))
  }
}
