import AgentAPI

/// What is known of the selected rows beyond which they are.
struct Selection {
  /// Where it was when its rows left the list.
  var anchor: Int = 0
  /// The item that the user has marked as unread while it is shown, or that showing has marked already.
  var settledID: String?
  /// One for each selected record, at the version that its row showed when it was selected.
  private(set) var members: [Target.Member] = []

  mutating func take(_ rows: [ListRow]) {
    let earlier = Dictionary(members.map { ($0.recordKey, $0) }) { first, _ in first }
    members = rows.grouped(by: \.recordKey).map { recordKey, rows in
      earlier[recordKey]
        ?? Target.Member(
          id: rows[0].id, recordKey: recordKey, title: rows[0].title, changeTag: rows[0].changeTag)
    }
  }
}

/// What the selection offers beside the open record's own actions.
struct Offers {
  /// The action whose question the reply box answers, if the user has chosen one of several.
  var chosenQuestion: String?
  /// What other subscriptions offer for the open row, and the ids of their items.
  var ofTwins: [(id: String, offer: ActionOffer)] = []
  /// What all of several selected rows offer.
  var shared: [ActionOffer] = []
}
