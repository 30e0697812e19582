/// A question with Cancel and one other button, and perhaps something to fill in.
package struct Prompt: Sendable, Equatable {
  package let heading: String
  package let acceptLabel: String
  package var body: String = ""
  /// What a screen reader calls the text entry; `nil` where there is none.
  package private(set) var entryName: String?
  package var entryText: String = ""
  package private(set) var asksSecret: Bool = false
  package private(set) var isDestructive: Bool = false

  /// What the entry shows while it is empty. It does not repeat the heading.
  package var placeholder: String { entryName == heading ? "" : entryName ?? "" }

  /// Asks an action's question, or confirms its deletion; `nil` for one that needs neither.
  package static func before(_ action: RecordContent.Action, onRecord title: String) -> Prompt? {
    guard action.question != nil || action.deletes else { return nil }
    return Prompt(
      heading: action.question ?? "Delete This Record?", acceptLabel: action.label,
      body: action.deletes ? "“\(title)” will be deleted on the server, for good." : title,
      entryName: action.question, isDestructive: action.deletes)
  }

  package static func unsubscribe(from name: String) -> Prompt {
    Prompt(heading: "Unsubscribe from \(name)?", acceptLabel: "Unsubscribe", isDestructive: true)
  }

  package static func quietHours(_ current: String) -> Prompt {
    Prompt(
      heading: "Quiet Hours", acceptLabel: "Save",
      body: "Only critical items ring at these times, such as 22:00-07:00 or Sat-Sun 23:00-09:00.",
      entryName: "Times", entryText: current)
  }

  package static func ntfySignIn(to account: String) -> Prompt {
    Prompt(
      heading: "Sign In to \(account)", acceptLabel: "Sign In",
      body: "With an access token, leave the user empty.", entryName: "User", asksSecret: true)
  }
}
