import CloudKitModel
import Configuration
import Feeds
import Inbox
import Platform

/// Finds the records that refer to one: those that the ledger has, and those that the server can be asked for.
@MainLoop
final class Referrers {
  private struct Link: Hashable {
    let account: String
    let database: DatabaseScope
    let type: String
    let field: String
  }

  /// Each costs a request.
  private static let linkLimit = 4

  private let inbox: Inbox
  private let feeds: any FeedDirectory
  private let preferences: Preferences
  private let failures: FailureLog
  /// The fields that have no index.
  private var refused: Set<Link> = []

  init(inbox: Inbox, feeds: any FeedDirectory, preferences: Preferences, failures: FailureLog) {
    self.inbox = inbox
    self.feeds = feeds
    self.preferences = preferences
    self.failures = failures
  }

  /// Oldest first.
  func records(referringTo item: Item) async throws -> [Record] {
    guard let address = item.address, !item.isMessage else { return [] }
    var found = try await inbox.recordLists.records(mentioning: address.name, like: item).filter {
      record in
      record.displayFields.flatMap(\.value.members).contains { member in
        if case .reference(let target) = member { return target.recordName == address.name }
        return record.type?.hasPrefix(CoreData.prefix) == true && member.string == address.name
      }
    }
    for (link, filter) in try queries(for: item, at: address) {
      do {
        found =
          try await feeds.feed(for: item).query(
            RecordQuery(recordType: link.type, filters: [filter]), beside: address) + found
      } catch let error as CloudKitError where error.isRefusal {
        refused.insert(link)
      } catch {
        try Task.checkCancellation()
        failures.report(
          error, while: "\(item.subscription): looking for the records that refer to one")
        break
      }
    }
    return found.grouped(by: \.name).map(\.members[0]).sorted {
      ($0.created?.time.milliseconds ?? 0) < ($1.created?.time.milliseconds ?? 0)
    }
  }

  private func queries(for item: Item, at address: RecordAddress) throws -> [(Link, QueryFilter)] {
    let schema =
      try (try? preferences.settings.account(named: item.account).knownSchema())
      ?? ContainerSchema(sampling: inbox.history.copies(of: item.account, limit: 200))
    let all = schema.types.flatMap { type in
      type.fields.filter {
        $0.type == .reference && !$0.isSystem && ($0.isQueryable || !schema.isComplete)
      }.map { field in
        (
          Link(
            account: item.account, database: address.database, type: type.name, field: field.name),
          QueryFilter(
            .field(field.name), field.isList ? .listContains : .equals,
            .reference(Reference(recordName: address.name)))
        )
      }
    }
    // A field is most often named after the type that it refers to.
    let name = (item.recordType ?? "").lowercased()
    let likely = all.filter { $0.0.field.lowercased().contains(name) }
    let others = all.filter { !$0.0.field.lowercased().contains(name) }
    return Array((likely + others).filter { !refused.contains($0.0) }.prefix(Self.linkLimit))
  }
}
