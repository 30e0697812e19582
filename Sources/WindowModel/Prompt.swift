import Platform
import Rendering

/// A question with Cancel and one other button, and perhaps something to fill in.
package struct Prompt: Sendable, Equatable {
  package let heading: String
  /// `nil` where there is only something to read.
  package let acceptLabel: String?
  package var body: String = ""
  /// What the text entry is called; `nil` where there is none.
  package private(set) var entryName: String?
  package var entryText: String = ""
  package private(set) var asksSecret: Bool = false
  package private(set) var isDestructive: Bool = false

  static func delete(titles: [String], label: String) -> Prompt {
    Prompt(
      heading: localized(
        "Delete This Record?", plural: "Delete {count} Records?", count: titles.count),
      acceptLabel: label,
      body: titles.count == 1
        ? localized("“{title}” will be deleted on the server, for good.", ["title": titles[0]])
        : localized("They will be deleted on the server, for good."), isDestructive: true)
  }

  package static func unsubscribe(from name: String) -> Prompt {
    Prompt(
      heading: localized("Unsubscribe from {name}?", ["name": name]),
      acceptLabel: localized("Unsubscribe"), isDestructive: true)
  }

  package static func remove(account name: String) -> Prompt {
    Prompt(
      heading: localized("Remove {name}?", ["name": name]), acceptLabel: localized("Remove"),
      body: localized("Its subscriptions, sign-in and history go with it."), isDestructive: true)
  }

  package static func remove(action label: String) -> Prompt {
    Prompt(
      heading: localized("Remove {name}?", ["name": label]), acceptLabel: localized("Remove"),
      isDestructive: true)
  }

  static func closeUnsaved(because error: any Error) -> Prompt {
    Prompt(
      heading: localized("Drafts cannot be saved"), acceptLabel: localized("Discard"),
      body: localized("Closing the window discards them: {reason}", ["reason": "\(error)"]),
      isDestructive: true)
  }

  package static var addField: Prompt {
    Prompt(
      heading: localized("Add Field"), acceptLabel: localized("Add"), entryName: localized("Name"))
  }

  package static func ntfySignIn(to account: String) -> Prompt {
    Prompt(
      heading: localized("Sign In to {name}", ["name": account]), acceptLabel: localized("Sign In"),
      body: localized("With an access token, leave the user empty."), entryName: localized("User"),
      asksSecret: true)
  }

  package static func signOut(of name: String) -> Prompt {
    Prompt(
      heading: localized("Sign Out of {name}?", ["name": name]), acceptLabel: localized("Sign Out"),
      body: localized("Its drafts are deleted, and its history is hidden until you sign in again."),
      isDestructive: true)
  }

  /// What a toast had no room for.
  package static func details(_ text: String, of summary: String) -> Prompt {
    Prompt(
      heading: text == summary ? localized("Details") : summary, acceptLabel: nil,
      body: text.shortened(to: 1500))
  }
}
