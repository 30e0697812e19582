import AgentAPI
import CloudKitModel
import Configuration
import Platform
import Rendering

/// One change or one record, as the list shows it.
package struct ListRow: Sendable, Equatable {
  package let id: String
  package let recordKey: String
  package let title: String
  package let text: String
  package let changedAt: Timestamp?
  package internal(set) var isUnread: Bool
  package private(set) var isCritical: Bool = false
  private(set) var isMessage: Bool = false
  /// In a list of several subscriptions.
  package private(set) var subscription: String?
  /// The version that a row of Records shows.
  private(set) var changeTag: String?
  /// In the list of drafts.
  private(set) var draftStem: String?
  private(set) var hasRecord: Bool = true
  /// Other subscriptions' items about the same change, which have no rows of their own.
  var twins: [String] = []
  /// It no longer belongs in the list, and stays only so that nothing moves under the user.
  package internal(set) var isLeaving: Bool = false

  /// A row leads with what its record is about, unless the subscription has a title of its own.
  package init(_ item: ItemReport, namesSubscription: Bool = false) {
    id = item.id
    recordKey = item.recordKey
    changedAt = item.changedAt
    isUnread = item.state == .unread
    isCritical = item.urgency == .critical
    subscription = namesSubscription ? item.subscription.shortened(to: 40).printableLine : nil
    isMessage = item.isMessage
    let about = item.about?.nonEmpty
    let details = item.body.split(separator: "\n", maxSplits: 4).map(String.init).filter {
      $0 != about && $0 != item.title
    }
    title = Self.line(about ?? item.localizedTitle)
    text = Self.line(
      ((about == nil ? [] : [item.localizedTitle]) + details).joined(
        separator: about == nil ? " " : " · "))
  }

  init(_ record: RecordRow, showing columns: [String]) {
    id = record.id
    recordKey = record.recordKey
    changedAt = record.changedAt
    isUnread = record.isUnread
    title = Self.line(record.title)
    let values = zip(columns, record.values(of: columns)).compactMap { name, value -> String? in
      if let answer = value?.answer(asFlag: name) {
        return record.body.contains(name.tickedLabel) ? nil : "\(name.flagLabel): \(answer)"
      }
      guard let text = value?.readableText, text != record.title else { return nil }
      return "\(name.fieldLabel) \(text.shortened(to: 40))"
    }
    text = Self.line((values + [record.body]).filter { !$0.isEmpty }.joined(separator: " · "))
    changeTag = record.changeTag
  }

  init(_ draft: Drafts.Entry, about reply: RecordReply?) {
    id = reply == nil ? draft.stem : draft.itemID ?? draft.stem
    recordKey = reply?.item.recordKey ?? draft.stem
    changedAt = draft.changedAt
    isUnread = false
    title = Self.line(
      reply?.record.map(RecordContent.title(of:)) ?? draft.newRecord?.title ?? localized("Draft"))
    text = Self.line(draft.newRecord?.words.replacing("\n", with: " · ") ?? draft.text)
    draftStem = draft.stem
    hasRecord = reply != nil
  }

  private static func line(_ text: String) -> String { text.shortened(to: 120).printableLine }

  /// What a screen reader says.
  package var spokenName: String {
    isUnread ? localized("Unread: {title}", ["title": title]) : title
  }

  package var spokenDetail: String {
    [isCritical ? localized("Critical") : nil, text.nonEmpty, subscription, changedAt?.dateAndTime]
      .compactMap(\.self).joined(separator: ", ")
  }

  /// The heading of its day.
  package func day(at now: Timestamp) -> String {
    guard let changedAt else { return "" }
    if changedAt.local("%F") == now.local("%F") { return localized("Today") }
    if changedAt.local("%F") == (now - .seconds(86_400)).local("%F") {
      return localized("Yesterday")
    }
    if changedAt < now, now - changedAt < .seconds(6 * 86_400) { return changedAt.local("%A") }
    return changedAt.day(withYear: changedAt.local("%Y") != now.local("%Y"))
  }

  func isTwin(of other: ListRow) -> Bool {
    recordKey == other.recordKey && subscription != other.subscription
      && (isUnread && other.isUnread || changedAt == other.changedAt)
  }
}
