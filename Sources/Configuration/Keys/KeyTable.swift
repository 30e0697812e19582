import CloudKitModel
import Vocabulary

/// The table of keys. A key is secret unless its entry says otherwise.
extension ConfigurationKey {
  /// In the order in which a section gets them.
  package static let all: [ConfigurationKey] =
    agent + account + watching + announcing + savedOnServer + appStates + action

  private static let agent: [ConfigurationKey] = [
    ConfigurationKey(
      "burst", in: .agent, kind: .text("N"),
      "How many banners in 10 s are shown before the rest fold", sensitivity: .harmless),
    ConfigurationKey(
      "backend", in: .agent, kind: .choice(AgentSettings.Backend.keywords),
      "What draws the banners", sensitivity: .harmless),
    ConfigurationKey(
      "secrets", in: .agent, kind: .choice(AgentSettings.SecretStorage.keywords),
      "Where a sign-in is kept", sensitivity: .harmless),
    ConfigurationKey(
      "viewer", in: .agent, kind: .choice(AgentSettings.Viewer.keywords),
      "What a click opens if there is no handler", sensitivity: .harmless),
    ConfigurationKey(
      "tray", in: .agent, kind: .trueOrFalse, "Whether to show an icon in the tray",
      sensitivity: .harmless),
    ConfigurationKey(
      "on-change-timeout", in: .agent, kind: .duration, "How long an on-change command may run",
      sensitivity: .harmless),
  ]

  private static let account: [ConfigurationKey] = [
    ConfigurationKey(
      "type", in: .account, kind: .choice(AccountSettings.ServiceName.keywords),
      "The kind of server; default cloudkit", sensitivity: .harmless),
    ConfigurationKey(
      "server", in: .account, kind: .address, "Default: Apple's. Required for ntfy",
      sensitivity: .harmless),
    ConfigurationKey(
      "allow-http", in: .account, kind: .flag, "Allow plain HTTP beyond this machine",
      sensitivity: .harmless),
    ConfigurationKey(
      "poll-interval", in: .account, kind: .duration,
      "How often to look for changes without pushes", sensitivity: .harmless),
    ConfigurationKey(
      "check-interval", in: .account, kind: .duration,
      "How often to look for changes whose push was lost", sensitivity: .harmless),
    ConfigurationKey(
      "idle-timeout", in: .account, kind: .duration, "The longest silence on a held connection",
      sensitivity: .harmless),
    ConfigurationKey(
      "ca-file", in: .account, kind: .path, "A private certificate authority",
      sensitivity: .harmless),
    ConfigurationKey(
      "proxy", in: .account, kind: .proxy, "A proxy, or none", sensitivity: .harmless),
    ConfigurationKey(
      "header-file", in: .account, kind: .path, "Name: value lines for a gateway before the server",
      sensitivity: .harmless),
    ConfigurationKey(
      "client-certificate", in: .account, kind: .path, "A certificate for such a gateway, in PEM",
      sensitivity: .harmless),
    ConfigurationKey(
      "client-key", in: .account, kind: .path, "Its private key, in PEM", sensitivity: .harmless),
    ConfigurationKey(
      "container", in: .account, kind: .text("ID"), "Such as iCloud.com.example.app",
      sensitivity: .harmless, only: .cloudkit),
    ConfigurationKey(
      "environment", in: .account, kind: .choice(ContainerEnvironment.keywords),
      "The container's environment", sensitivity: .harmless, only: .cloudkit),
    ConfigurationKey(
      "api-token", in: .account, kind: .text("TOKEN"),
      "The API token; - reads it from standard input, out of the process list", only: .cloudkit),
    ConfigurationKey(
      "api-token-file", in: .account, kind: .path, "A file that holds the API token",
      sensitivity: .harmless, only: .cloudkit),
    ConfigurationKey(
      "key-id", in: .account, kind: .text("ID"), "A server-to-server key's id", only: .cloudkit),
    ConfigurationKey(
      "key-file", in: .account, kind: .path, "Its private key, in PEM", sensitivity: .harmless,
      only: .cloudkit),
    ConfigurationKey(
      "other-subscriptions", in: .account,
      kind: .choice(CloudKitSettings.OtherSubscriptions.keywords),
      "What to do with the alerts of the app's own subscriptions", sensitivity: .harmless,
      only: .cloudkit),
    ConfigurationKey(
      "strings", in: .account, kind: .path, "The app's localised strings", sensitivity: .harmless,
      only: .cloudkit),
    ConfigurationKey(
      "callback-port", in: .account, kind: .text("PORT"),
      "The port of the sign-in page on this machine", sensitivity: .harmless, only: .cloudkit),
    ConfigurationKey(
      "schema", in: .account, kind: .path, "The container's exported .ckdb file",
      sensitivity: .harmless, only: .cloudkit),
  ]

  private static let watching: [ConfigurationKey] = [
    ConfigurationKey(
      "account", in: .subscription, kind: .text("NAME"), "The account, if there are several",
      sensitivity: .harmless),
    ConfigurationKey(
      "kind", in: .subscription, kind: .choice(["query", "zone", "database"]),
      "What to watch; default query", sensitivity: .harmless),
    ConfigurationKey(
      "database", in: .subscription, kind: .choice(DatabaseScope.keywords), "Default private",
      sensitivity: .harmless, only: .cloudkit),
    ConfigurationKey(
      "zone", in: .subscription, kind: .text("NAME"), "A custom zone", sensitivity: .harmless,
      only: .cloudkit),
    ConfigurationKey(
      "record-type", in: .subscription, kind: .text("TYPE"), "The record type",
      sensitivity: .harmless, only: .cloudkit),
    ConfigurationKey(
      "predicate", in: .subscription, kind: .predicate,
      "Such as \"price < 100 AND city == 'York'\"", sensitivity: .content),
    ConfigurationKey("topic", in: .subscription, kind: .text("NAME"), "For ntfy", only: .ntfy),
    ConfigurationKey(
      "fires-on", in: .subscription, kind: .choices(ChangeReason.allCases.map(\.verb)),
      "Any of create,update,delete; default all", sensitivity: .harmless),
    ConfigurationKey(
      "fires-once", in: .subscription, kind: .flag, "Fire once on this computer",
      sensitivity: .harmless),
    ConfigurationKey(
      "ignore-fields", in: .subscription, kind: .fieldNames,
      "An edit that changes only these fields makes no item", sensitivity: .harmless,
      only: .cloudkit),
  ]

  private static let announcing: [ConfigurationKey] = [
    ConfigurationKey(
      "title", in: .subscription, kind: .template("TEMPLATE"), "Such as \"A new house in {city}\"",
      sensitivity: .content),
    ConfigurationKey(
      "body", in: .subscription, kind: .template("TEMPLATE"), "The banner's text",
      sensitivity: .content),
    ConfigurationKey(
      "silent", in: .subscription, kind: .flag, "No banner, sound or badge", sensitivity: .harmless),
    ConfigurationKey(
      "sound", in: .subscription, kind: .text("NAME"),
      "default, none, a name in the sound theme, or a path", sensitivity: .content),
    ConfigurationKey(
      "urgency", in: .subscription, kind: .choice(Urgency.keywords), "Default normal",
      sensitivity: .harmless),
    ConfigurationKey("icon", in: .subscription, kind: .text("NAME"), "An icon's name or path"),
    ConfigurationKey(
      "image", in: .subscription, kind: .text("FIELD"),
      "An asset field whose picture the banner shows", sensitivity: .harmless),
    ConfigurationKey(
      "handler", in: .agent, .subscription, kind: .template("COMMAND"), "What a click runs",
      sensitivity: .content),
    ConfigurationKey(
      "handler-url", in: .agent, .subscription, kind: .template("URL"), "What a click opens",
      sensitivity: .content),
    ConfigurationKey(
      "on-change", in: .subscription, kind: .template("COMMAND"), "Run for each change",
      sensitivity: .content),
    ConfigurationKey(
      "initial", in: .subscription, kind: .choice(SubscriptionSettings.Initial.keywords),
      "Whether the records that exist go to on-change", sensitivity: .harmless),
    ConfigurationKey(
      "quiet-hours", in: .agent, .subscription, kind: .text("TIMES"),
      "Such as 22:00-07:00, or none", sensitivity: .harmless),
    ConfigurationKey(
      "message-actions", in: .subscription, kind: .choices(["none"] + MessageAction.keywords),
      "For ntfy: which of view,copy,http become buttons; default view", sensitivity: .harmless,
      only: .ntfy),
    ConfigurationKey(
      "keep", in: .agent, .subscription, kind: .duration, "How long read items stay in the history",
      sensitivity: .harmless),
  ]

  private static let savedOnServer: [ConfigurationKey] = [
    ConfigurationKey(
      "register", in: .subscription, kind: .trueOrFalse,
      "Whether to save it on the server; without that, ckbell polls", sensitivity: .harmless,
      only: .cloudkit),
    ConfigurationKey(
      "alert-body", in: .subscription, kind: .text("TEXT"),
      "The push's text, which the user's phone shows too", only: .cloudkit),
    ConfigurationKey(
      "alert-localization-key", in: .subscription, kind: .text("KEY"),
      "The same, as a key into the app's strings", only: .cloudkit),
    ConfigurationKey(
      "alert-localization-args", in: .subscription, kind: .fieldNames,
      "The fields that fill that string", sensitivity: .harmless, only: .cloudkit),
    ConfigurationKey(
      "should-badge", in: .subscription, kind: .flag,
      "The push raises the app's badge on the phone", sensitivity: .harmless, only: .cloudkit),
    ConfigurationKey(
      "desired-keys", in: .subscription, kind: .fieldNames, "Fields for the push to carry",
      sensitivity: .harmless, only: .cloudkit),
    ConfigurationKey(
      "category", in: .subscription, kind: .text("NAME"), "The push's category",
      sensitivity: .content, only: .cloudkit),
  ]

  /// These are flags of `run` too.
  package static let appStates: [ConfigurationKey] = [
    ConfigurationKey(
      "in-foreground", in: .agent, .subscription, kind: .choices(["none"] + Cue.keywords),
      "While a client is attached: none (default), or any of alert,sound,badge",
      sensitivity: .harmless),
    ConfigurationKey(
      "in-background", in: .agent, .subscription, kind: .choices(["none"] + Cue.keywords),
      "Otherwise: the same; default alert,sound,badge", sensitivity: .harmless),
    ConfigurationKey(
      "on-cold-launch", in: .agent, .subscription, kind: .choice(ColdLaunchPolicy.keywords),
      "On a click while no agent runs", sensitivity: .harmless),
    ConfigurationKey(
      "on-missed", in: .agent, .subscription, kind: .choice(MissedPolicy.keywords),
      "For changes made while down, offline or muted", sensitivity: .harmless),
  ]

  private static let action: [ConfigurationKey] = [
    ConfigurationKey(
      "subscriptions", in: .action, kind: .sectionNames, "Whose items offer it",
      sensitivity: .harmless),
    ConfigurationKey(
      "label", in: .action, kind: .text("TEXT"), "The button's text; default the name",
      sensitivity: .content),
    ConfigurationKey(
      "set", in: .action, kind: .template("FIELDS"),
      "Write these, such as \"status=done doneAt:date={@now}\"", sensitivity: .content),
    ConfigurationKey(
      "delete", in: .action, kind: .flag, "Delete the record", sensitivity: .harmless),
    ConfigurationKey(
      "run", in: .action, kind: .template("COMMAND"), "Run this", sensitivity: .content),
    ConfigurationKey(
      "url", in: .action, kind: .template("URL"), "Open this", sensitivity: .content),
    ConfigurationKey(
      "ask", in: .action, kind: .text("QUESTION"), "Ask first; the answer is {@input}"),
  ]
}
