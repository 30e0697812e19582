import CloudKitModel
import Platform

/// Reads a request's `a{sv}`, and refuses a value of the wrong type.
struct Options {
  private let members: Variant

  init(_ members: Variant) { self.members = members }

  func text(_ key: String) throws -> String? { try value(key, "a string", \.string) }
  func flag(_ key: String) throws -> Bool { try value(key, "a boolean", \.bool) ?? false }

  private func value<Value>(_ key: String, _ type: String, _ read: (Variant) -> Value?) throws
    -> Value?
  {
    guard let member = members[key] else { return nil }
    guard let value = read(member) else { throw AgentError.invalid("\(key) is \(type)") }
    return value
  }
}

/// Which items to list. Its conditions combine.
package struct ItemFilter: Sendable, Equatable, JSONRepresentable {
  private static let keys = [
    "all", "account", "subscription", "summary", "since", "search", "oldestFirst",
  ]

  package var includesRead: Bool
  package var account: String?
  package var subscription: String?
  package var summary: String?
  /// The earliest time of the change.
  package var since: Timestamp?
  /// Words that must all occur.
  package var search: String?
  /// The order in which `List` gives them.
  package var isOldestFirst: Bool = false

  package init(includesRead: Bool) { self.includesRead = includesRead }

  init(_ members: Variant) throws {
    if let stranger = members.json.object?.keys.first(where: { !Self.keys.contains($0) }) {
      throw AgentError.invalid(
        "there is no filter '\(stranger)'. Choose from \(Self.keys.joined(separator: ", "))")
    }
    let options = Options(members)
    (includesRead, isOldestFirst) = (try options.flag("all"), try options.flag("oldestFirst"))
    (account, subscription) = (try options.text("account"), try options.text("subscription"))
    (summary, search) = (try options.text("summary"), try options.text("search"))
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

/// What goes with an action or an edit.
package struct ActOptions: Sendable, Hashable, JSONRepresentable {
  package var input: String?
  /// The version that the user was shown, if that is not the one that the agent last showed.
  package var changeTag: String?
  package var activationToken: String?

  package init(input: String? = nil, changeTag: String? = nil, activationToken: String? = nil) {
    (self.input, self.changeTag, self.activationToken) = (input, changeTag, activationToken)
  }

  init(_ members: Variant) throws {
    let options = Options(members)
    try self.init(
      input: options.text("input"), changeTag: options.text("changeTag"),
      activationToken: options.text("activationToken"))
  }

  package var json: JSON {
    ["input": input, "changeTag": changeTag, "activationToken": activationToken]
  }
}

/// Which events of the log are wanted.
package struct LogQuery: Sendable, Equatable, JSONRepresentable {
  package var account: String?
  /// The cursor of an earlier page.
  package var after: String?
  /// The reply waits until there is a new event.
  package var waits: Bool
  /// What users and records say is masked too.
  package var isMasked: Bool

  package init(
    account: String? = nil, after: String? = nil, waits: Bool = false, isMasked: Bool = false
  ) {
    (self.account, self.after, self.waits, self.isMasked) = (account, after, waits, isMasked)
  }

  init(_ members: Variant) throws {
    let options = Options(members)
    try self.init(
      account: options.text("account"), after: options.text("after"), waits: options.flag("wait"),
      isMasked: options.flag("masked"))
  }

  package var json: JSON {
    ["account": account, "after": after, "wait": waits, "masked": isMasked]
  }
}

/// How much of a record is worth waiting for.
package enum RecordDepth: String, Sendable {
  /// The copy that the agent holds, at once.
  case stored
  /// The server's, with only the files that are here already.
  case fields
  /// The server's, with all its files.
  case files
}
