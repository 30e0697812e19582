import CloudKitModel
import Configuration
import Diagnostics
import Platform
import Rendering
import Vocabulary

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
  package internal(set) var hints: DisplayHints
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

}

extension Item {
  package var isMessage: Bool { kind == Source.Kind.topic.rawValue }

  /// What the record is about, where the title only says what happened to it.
  package var about: String? {
    if let about = hints.about { return about }
    let hasDefaultTitle = wording == .generic && reason != nil
    return hasDefaultTitle ? body : nil
  }

  /// The record's type as the app names it.
  package var typeName: String? { hints.typeName ?? recordType.map(CoreData.plain) }

  /// The title for the desktop, where a default one is in the user's language.
  package var localizedTitle: String {
    guard about != nil, let reason else { return title }
    return reason.localizedTitle(forType: typeName)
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
