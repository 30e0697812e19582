import CloudKitModel
import Configuration

/// What an id names: an item, or a ``RecordReference``. Either can be opened, edited and acted on.
package protocol Subject: Sendable {
  var id: String { get }
  var profile: Int64 { get }
  var account: String { get }
  /// Shared by everything that is about one record.
  var key: String { get }
  /// `nil` for an alert that names no record.
  var address: RecordAddress? { get }
  var recordType: String? { get }
  /// The section whose rules and actions apply, if there is one.
  var section: String? { get }
  /// What happened to the record, for an item.
  var reason: ChangeReason? { get }
  var hints: DisplayHints { get }
  var isMessage: Bool { get }
  var localizedTitle: String { get }
}

extension Item: Subject {
  package var section: String? { isConfigured ? subscription : nil }
}

/// A record by itself: a row of a list, a referrer, or the target of a reference.
package struct RecordReference: Subject {
  package let id: String
  package let profile: Int64
  package let account: String
  package let key: String
  package let place: RecordAddress
  package let recordType: String?
  package var section: String?
  package let localizedTitle: String
  /// The version that is known without a lookup.
  let tag: String
  package let changedAt: Timestamp

  package var address: RecordAddress? { place }
  package var reason: ChangeReason? { nil }
  package var hints: DisplayHints { DisplayHints() }
  package var isMessage: Bool { false }
}

extension Subject {
  /// The subscription that templates and handlers are told of.
  package var subscriptionName: String { (self as? Item)?.subscription ?? section ?? "" }

  package func templateValues(
    record: Record?, references: [String: Record] = [:], file: String? = nil
  ) -> Template.Values {
    var values = Template.Values(
      address: address, record: record, reason: reason, subscription: subscriptionName)
    values.variables[.type] = values.variables[.type] ?? recordType.map(CoreData.plain)
    values.variables[.file] = file
    values.variables[.id] = id
    values.variables[.changes] = hints.changes
    values.variables[.user] = hints.user
    values.references = references
    return values
  }
}
