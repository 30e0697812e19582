import CloudKitModel
import Configuration
import Feeds
import Inbox
import Platform

/// What a subscription would say about the latest records that it matches, and what it may have wrong.
@MainLoop
package struct Preview {
  package struct Entry: JSONRepresentable {
    package let caption: Caption
    package let record: Record

    package var json: JSON {
      [
        "title": caption.title, "body": caption.body, "recordName": record.name,
        "recordType": record.type, "changedAt": record.modified?.time.iso8601,
      ]
    }
  }

  private static let limit = 5

  package private(set) var entries: [Entry] = []
  /// What only the records suggest, where no schema proves it.
  package private(set) var warnings: [String] = []
  package private(set) var sampled: Int = 0
  /// No schema and no record shows the type, which may be new or misspelt.
  package private(set) var isTypeUnseen: Bool = false

  package init(of subscription: SubscriptionSettings, actions: [ActionSettings], sampler: Sampler)
    async throws
  {
    func entry(
      _ record: Record, at address: RecordAddress, alert: Alert?,
      references: [String: Record] = [:], editor: String? = nil
    ) -> Entry {
      let isEdit =
        record.created != nil && record.created != record.modified
        && subscription.firesOn.contains(.updated)
      var values = Template.Values(
        address: address, record: record, reason: isEdit ? .updated : .created,
        subscription: subscription.name)
      values.references = references
      values.variables[.user] = editor
      return Entry(
        caption: Caption(settings: subscription, alert: alert, values: values), record: record)
    }
    switch sampler.account.service {
    case .ntfy:
      let messages = try await sampler.messages(of: subscription.source.topic)
      sampled = messages.count
      if subscription.source.predicate.testsMessageText,
        messages.contains(where: { $0.record.unreadText != nil })
      {
        warnings = ["a preview does not read long texts, so it leaves their messages out"]
      }
      entries = messages.filter { subscription.source.matches($0.record) }.prefix(Self.limit).map {
        entry($0.record, at: $0.address, alert: $0.alert)
      }
    case .cloudKit:
      let samples = try await sampler.records(around: subscription)
      sampled = samples.count
      let matching = samples.filter { subscription.source.matches($0.record) }.prefix(Self.limit)
      let links = subscription.captionLinks
      let targets = matching.flatMap { address, record in
        links.compactMap { record.target(of: $0, from: address) }
      }
      let namesEditors = subscription.uses(.user)
      let shares = matching.filter { namesEditors && !$0.address.zone.isDefault }.map {
        $0.record.share(beside: $0.address)
      }
      // As on a banner, what cannot be read stays empty.
      let user = namesEditors ? try? await sampler.container.currentUser() : nil
      let referred = try await sampler.container.lookUp((targets + shares).distinct)
        .compactMapValues(\.recordIfFound)
      let alert = subscription.notificationInfo.alertBody.map { Alert(title: nil, body: $0) }
      entries = matching.map { address, record in
        let references = links.compactMap { link in
          record.target(of: link, from: address).flatMap { referred[$0] }.map { (link, $0) }
        }
        let editor = record.modified?.user.flatMap {
          $0 == user ? "you" : referred[record.share(beside: address)]?.nameOfParticipant($0)
        }
        return entry(
          record, at: address, alert: alert, references: Dictionary(references) { $1 },
          editor: editor)
      }
      guard !sampler.hasKnownSchema else { return }
      warnings = SchemaCheck(sampler.schema(adding: samples.map(\.record))).problems(
        of: subscription, actions: actions
      ).map(\.description)
      isTypeUnseen =
        subscription.source.recordType.map { type in
          !(sampler.seen + samples.map(\.record)).contains { $0.isOfType(type) }
        } ?? false
    }
  }
}
