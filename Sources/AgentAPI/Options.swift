import CloudKitModel
import Platform
import Vocabulary

/// Reads a request's `a{sv}`, and refuses a value of the wrong type.
struct Options {
  private let members: Variant

  init(_ members: Variant) { self.members = members }

  func text(_ key: String) throws -> String? { try value(key, "a string", \.string) }
  func texts(_ key: String) throws -> [String] {
    try value(key, "a list of strings") { member in
      member.json.array.flatMap {
        $0.allSatisfy { $0.string != nil } ? $0.compactMap(\.string) : nil
      }
    } ?? []
  }

  func flag(_ key: String) throws -> Bool { try value(key, "a boolean", \.bool) ?? false }

  private func value<Value>(_ key: String, _ type: String, _ read: (Variant) -> Value?) throws
    -> Value?
  {
    guard let member = members[key] else { return nil }
    guard let value = read(member) else { throw AgentError.invalid("\(key) is \(type)") }
    return value
  }
}

/// What goes with an action or an edit.
package struct ActOptions: Sendable, Hashable, JSONRepresentable {
  package var input: String?
  /// The version that the user was shown, if that is not the one that the agent last showed.
  package var changeTag: String?
  package var activationToken: String?
  /// The user has seen only that version's row, and not its fields.
  package var isUnseen: Bool = false
  /// A list has a member on each line.
  package var isFromEditor: Bool = false

  package init(input: String? = nil, changeTag: String? = nil, activationToken: String? = nil) {
    self.input = input
    self.changeTag = changeTag
    self.activationToken = activationToken
  }

  init(_ members: Variant) throws {
    let options = Options(members)
    try self.init(
      input: options.text("input"), changeTag: options.text("changeTag"),
      activationToken: options.text("activationToken"))
    isUnseen = try options.flag("unseen")
    isFromEditor = try options.flag("lines")
  }

  package var json: JSON {
    [
      "input": input, "changeTag": changeTag, "activationToken": activationToken,
      "unseen": isUnseen, "lines": isFromEditor,
    ]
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
    self.account = account
    self.after = after
    self.waits = waits
    self.isMasked = isMasked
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
