import Configuration

extension Command {
  /// One for each key of a subscription, for `subscribe` and `preview`.
  static let subscriptionOptions: [Option] = [
    .account,
    Option("kind", "query|zone|database", "What to watch; default query"),
    Option("database", "private|public|shared", "Default private"),
    Option("zone", "NAME", "A custom zone"),
    Option("record-type", "TYPE", "The record type"),
    Option("predicate", "TEXT", "Such as \"price < 100 AND city == 'York'\""),
    Option("topic", "NAME", "For ntfy"),
    Option("fires-on", "LIST", "Any of create,update,delete; default all"),
    Option("fires-once", "Fire once on this computer"),
    Option("ignore-fields", "LIST", "An edit that changes only these fields makes no item"),
    Option("title", "TEMPLATE", "Such as \"A new house in {city}\""),
    Option("body", "TEMPLATE", "The banner's text"), Option("silent", "No banner, sound or badge"),
    Option("handler", "COMMAND", "What a click runs"),
    Option("handler-url", "URL", "What a click opens"),
    Option("on-change", "COMMAND", "Run for each change"),
    Option("image", "FIELD", "An asset field whose picture the banner shows"),
    Option("icon", "NAME", "An icon's name or path"),
    Option("urgency", "low|normal|critical", "Default normal"),
    Option("sound", "NAME", "default, none, a name in the sound theme, or a path"),
    Option("keep", "DURATION", "How long its read items stay in the history"),
    Option("quiet-hours", "TIMES", "Such as 22:00-07:00, or none"),
    Option(
      "message-actions", "LIST", "For ntfy: which of view,copy,http become buttons; default view"),
    Option("initial", "skip|deliver", "Whether the records that exist go to on-change"),
    Option(
      "in-foreground", "CUES", "While a client has the focus: none, or any of alert,sound,badge"),
    Option("in-background", "CUES", "Otherwise: the same"),
    Option("on-cold-launch", "open|open-and-exit|ignore", "On a click while no agent runs"),
    Option("on-missed", "summary|each|ignore", "For changes made while down, offline or muted"),
    Option(
      "register", "true|false", "Whether to save it on the server; without that, ckbell polls"),
    Option("alert-body", "TEXT", "The push's text, which the user's phone shows too"),
    Option("alert-localization-key", "KEY", "The same, as a key into the app's strings"),
    Option("alert-localization-args", "LIST", "The fields that fill that string"),
    Option("desired-keys", "LIST", "Fields for the push to carry"),
    Option("category", "NAME", "The push's category"),
    Option("should-badge", "The push raises the app's badge on the phone"),
  ]

}

extension Invocation {
  /// The keys that the options set. A new subscription of an ntfy account follows the topic of its name.
  func subscriptionValues(for name: String, in document: INIDocument) -> [(
    key: String, value: String
  )] {
    let values = values(for: SubscriptionSettings.keys)
    let isNtfy = (try? Settings(document).account(named: self["account"]))?.service == .ntfy
    let needsTopic =
      isNtfy && document.section("subscription", name) == nil && !has("topic") && !has("rearm")
    return needsTopic ? values + [("topic", name)] : values
  }

}
