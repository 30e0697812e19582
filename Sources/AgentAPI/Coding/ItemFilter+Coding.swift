import CloudKitModel
import Platform
import Vocabulary

extension ItemFilter: JSONRepresentable {
  private static let keys = [
    "all", "account", "subscription", "summary", "since", "search", "oldestFirst",
  ]

  init(_ members: Variant) throws {
    if let stranger = members.json.object?.keys.first(where: { !Self.keys.contains($0) }) {
      throw AgentError.invalid(
        "there is no filter '\(stranger)'. Choose from \(Self.keys.joined(separator: ", "))")
    }
    let options = Options(members)
    self.init(includesRead: try options.flag("all"))
    isOldestFirst = try options.flag("oldestFirst")
    account = try options.text("account")
    subscription = try options.text("subscription")
    summary = try options.text("summary")
    search = try options.text("search")
    guard let text = try options.text("since") else { return }
    since = Timestamp(iso8601: text)
    if since == nil { throw AgentError.invalid("since is a time in ISO 8601") }
  }

  package var json: JSON {
    [
      "all": includesRead, "account": account, "subscription": subscription, "summary": summary,
      "since": since?.iso8601, "search": search, "oldestFirst": isOldestFirst,
    ]
  }
}
