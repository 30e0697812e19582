import AgentAPI
import CloudKitModel
import Platform

/// What can be done with the selected records.
@MainLoop
package final class Offers {
  private let agent: any AgentLink
  private let status: StatusModel
  private let list: ListModel
  private let record: RecordModel
  private let drafts: Drafts
  private let views: ViewLink
  /// One for each selected record, at the version that its row showed when it was selected.
  private var members: [Target.Member] = []
  /// The action whose question the reply box answers, if the user has chosen one of several.
  private var chosenQuestion: String?
  /// What other subscriptions offer for the open row, and the ids of their items.
  private var ofTwins: [(id: String, offer: ActionOffer)] = []
  /// What all of several selected rows offer.
  private var shared: [ActionOffer] = []

  init(
    agent: any AgentLink, status: StatusModel, list: ListModel, record: RecordModel, drafts: Drafts,
    views: ViewLink
  ) {
    self.agent = agent
    self.status = status
    self.list = list
    self.record = record
    self.drafts = drafts
    self.views = views
  }

  /// `nil` until the agent has said what the selection offers.
  package var target: Target? {
    if let reply = record.reply, let id = record.id {
      let member = Target.Member(
        id: id, recordKey: reply.item.recordKey, title: record.content?.title ?? "",
        changeTag: reply.record?.changeTag)
      var target = Target(
        account: reply.item.account, members: [member],
        offers: (reply.actions + (record.isAway ? [] : ofTwins.map(\.offer))).distinct)
      // Of a record that has gone since, only what the user has begun stays in view.
      if reply.isGone, reply.item.reason != .deleted {
        target.offers = target.offers.filter {
          drafts[target.draft(.action($0.name))] != nil
        }
      }
      return target
    }
    guard list.rows.selection.count > 1, list.place != .drafts,
      let first = list.rows.all.first(where: { list.rows.selection.contains($0.id) })
    else { return nil }
    let account = (first.subscription.map(Place.subscription) ?? list.place).account(
      in: status.last)
    // A row that has left the list is no longer selected.
    let shown = Set(list.rows.selected.map(\.recordKey))
    return Target(
      account: account ?? "", members: members.filter { shown.contains($0.recordKey) },
      offers: shared)
  }

  /// The buttons. The action that the reply box is for needs none.
  package var buttons: [ActionOffer] {
    let question = question
    return target?.offers.filter { $0 != question } ?? []
  }

  /// The action that the reply box is for: the chosen one, else one with a draft, else the first that asks.
  package var question: ActionOffer? {
    guard let target else { return nil }
    let asking = target.offers.filter { $0.question != nil }
    return asking.first { $0.name == chosenQuestion } ?? asking.first {
      drafts[target.draft(.action($0.name))] != nil
    } ?? asking.first
  }

  package var canWrite: Bool {
    target != nil && record.reply?.item.isMessage != true && record.reply?.isGone != true
      && !list.rows.selected.contains(where: \.isMessage)
  }

  /// Takes the versions that newly selected rows show.
  func take(_ rows: [ListRow]) {
    let earlier = Dictionary(members.map { ($0.recordKey, $0) }) { first, _ in first }
    members = rows.grouped(by: \.recordKey).map { recordKey, rows in
      earlier[recordKey]
        ?? Target.Member(
          id: rows[0].id, recordKey: recordKey, title: rows[0].title, changeTag: rows[0].changeTag)
    }
  }

  /// Asks what the rows offer beside the open record's own actions.
  func find(for rows: [ListRow]) {
    chosenQuestion = nil
    ofTwins = []
    shared = []
    if rows.count > 1 {
      views.attempt { [self] in try await findShared(by: rows) }
    } else if let row = rows.first, !row.twins.isEmpty {
      views.attempt { [self] in try await find(ofTwinsOf: row) }
    }
  }

  func turnReplyBox(to offer: ActionOffer) { chosenQuestion = offer.name }

  /// The item through which the open record has this offer, if that is another subscription's.
  func twin(offering offer: ActionOffer) -> String? {
    guard record.reply?.actions.contains(offer) == false else { return nil }
    return ofTwins.first { $0.offer == offer }?.id
  }

  /// Only the configured actions that each of the subscriptions has.
  private func findShared(by rows: [ListRow]) async throws {
    var offers: [ActionOffer]?
    for row in rows.grouped(by: \.subscription).map(\.members[0]) {
      let own = try await agent.actions(of: row.id).filter { $0.deletes != nil }
      offers = offers?.filter(own.contains) ?? own
    }
    guard list.rows.selection == Set(rows.map(\.id)) else { return }
    shared = offers ?? []
    views.onChange()
  }

  private func find(ofTwinsOf row: ListRow) async throws {
    var found: [(id: String, offer: ActionOffer)] = []
    for id in row.twins { found += try await agent.actions(of: id).map { (id, $0) } }
    guard record.id == row.id else { return }
    ofTwins = found
    views.onChange()
  }
}
