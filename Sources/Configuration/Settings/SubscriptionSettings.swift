import CloudKitModel
import Platform
import Vocabulary

package enum Sound: Sendable, Equatable {
  case off
  /// A name in the desktop's sound theme.
  case named(String)
  case file(String)

  package static let standard: Sound = .named("message-new-instant")
}

/// A `[subscription NAME]` section.
package struct SubscriptionSettings: Sendable, Equatable {
  enum Initial: String, CaseIterable {
    case skip, deliver
  }

  package internal(set) var name: String
  package let account: String
  package internal(set) var source: Source
  package internal(set) var firesOn: Set<ChangeReason>
  package let firesOnce: Bool
  /// An edit that changes only these fields makes no item.
  package let ignoredFields: [String]
  /// Whether a subscription is saved on the server.
  package let registers: Bool
  package let notificationInfo: NotificationInfo
  package let title: Template?
  package let body: Template?
  package let isSilent: Bool
  package let sound: Sound?
  package let urgency: Urgency?
  package let icon: String?
  /// The asset field to show on the banner.
  package let image: String?
  package let handler: Handler?
  package let onChange: CommandTemplate?
  /// Whether the records that exist at the first start go to ``onChange``.
  package let deliversExisting: Bool
  package let behaviour: Behaviour
  package let quietHours: QuietHours?
  /// How long its read items stay, where that is not as `[agent]` says.
  package let keep: Duration?
  package let messageActions: Set<MessageAction>
  /// What the schema file, or ntfy's fixed fields, prove can never match or be filled in.
  package internal(set) var problems: [KeyProblem] = []

  /// Every template, with the key that holds it.
  package var templates: [(key: String, template: Template)] {
    let keyed: [(String, [Template])] = [
      ("title", title.map { [$0] } ?? []), ("body", body.map { [$0] } ?? []),
      ("handler", handler?.templates ?? []), ("on-change", onChange?.parameters ?? []),
    ]
    return keyed.flatMap { key, templates in templates.map { (key, $0) } }
  }

  /// The fields whose referred records the title and the body need.
  package var captionLinks: [String] {
    [title, body].flatMap { $0?.references.map(\.through) ?? [] }
  }

  /// Whether an edit has to be compared with the version before it.
  package var comparesVersions: Bool {
    firesOn.contains(.updated) && (body == nil || !ignoredFields.isEmpty || uses(.changes))
  }

  package func uses(_ variable: Template.Variable) -> Bool {
    templates.contains { $0.template.uses(variable) }
  }

  /// Whether the server may push for more than matches. The user's phone would show an alert for each.
  package var canBeWidened: Bool {
    let info = notificationInfo
    return !registers || source.kind != .query
      || info.alertBody == nil && info.alertLocalizationKey == nil && !info.shouldBadge
  }

  /// The subscription's id on the server.
  package var serverID: String { "ckbell." + name }

  init(_ reader: SectionReader, accounts: [AccountSettings]) throws(ConfigurationError) {
    func file(_ text: String) -> String? {
      text.contains("/") ? Files.absolute(text, in: reader.directory) : nil
    }
    let accountName = try reader.text("account")
    let owner: AccountSettings
    do { owner = try accounts.choose(accountName) } catch {
      throw reader.mistake("account", "\(error)")
    }
    try reader.refuseKeys(notFor: owner.type)
    messageActions =
      try reader.value("message-actions", Self.messageActions) ?? [.view]
    name = reader.section.name
    account = owner.name
    source = try Source(reader, account: owner)
    firesOn = try reader.value("fires-on", Self.reasons) ?? Set(ChangeReason.allCases)
    firesOnce = try reader.flag("fires-once") ?? false
    ignoredFields = try reader.list("ignore-fields")
    registers = try reader.flag("register") ?? true
    notificationInfo = try Self.notificationInfo(reader)
    title = try reader.value("title", Template.init)
    body = try reader.value("body", Template.init)
    isSilent = try reader.flag("silent") ?? false
    sound = try reader.name("sound").map { text in
      switch text.lowercased() {
      case "none": .off
      case "default": .standard
      default: file(text).map(Sound.file) ?? .named(text)
      }
    }
    urgency = try reader.choice("urgency")
    icon = try reader.name("icon").map { file($0) ?? $0 }
    image = try reader.word("image")
    handler = try Handler(reader)
    onChange = try reader.command("on-change")
    deliversExisting = try reader.choice("initial") == Initial.deliver
    if deliversExisting {
      _ = try reader.require("on-change", onChange, example: "COMMAND, to which initial delivers")
    }
    behaviour = try Behaviour(reader)
    keep = try reader.duration("keep")
    quietHours = try reader.value("quiet-hours", QuietHours.init(parsing:))
    if source.predicate.hasAlternatives, !canBeWidened {
      throw reader.mistake(
        "predicate",
        "CloudKit has no OR, and a subscription with an alert cannot be widened, since the phone would show every push. "
          + "Write field IN {a, b}, or take the alert out.")
    }
    for (key, template) in templates {
      if template.uses(.input) {
        throw reader.mistake(
          key, "{@input} is the answer to an action's ask. Use it in an [action] section.")
      }
      for variable in [Template.Variable.now, .id]
      where template.uses(variable) && ["title", "body"].contains(key) {
        throw reader.mistake(
          key,
          "{@\(variable.rawValue)} is for commands, URLs and actions. Name one of the record's fields."
        )
      }
    }
  }

  private static func messageActions(_ text: String) throws -> Set<MessageAction> {
    if text.lowercased() == "none" { return [] }
    return Set(try text.listedWords().map(MessageAction.init(keyword:)))
  }

  private static func reasons(_ text: String) throws -> Set<ChangeReason> {
    let reasons = try text.lowercased().listedWords().map {
      ChangeReason(verb: $0) ?? ChangeReason(rawValue: $0)
    }
    guard !reasons.isEmpty, !reasons.contains(nil) else {
      throw ValueError("'\(text)' is not understood. Write any of create,update,delete.")
    }
    return Set(reasons.compactMap(\.self))
  }

  /// Silent unless alert keys are set, since the user's phone gets these pushes too.
  private static func notificationInfo(_ reader: SectionReader) throws(ConfigurationError)
    -> NotificationInfo
  {
    var info = NotificationInfo()
    info.alertBody = try reader.text("alert-body")
    info.alertLocalizationKey = try reader.text("alert-localization-key")
    info.alertLocalizationArgs = try reader.list("alert-localization-args")
    info.shouldBadge = try reader.flag("should-badge") ?? false
    info.desiredKeys = try reader.list("desired-keys")
    info.category = try reader.name("category")
    info.shouldSendContentAvailable = info.alertBody == nil && info.alertLocalizationKey == nil
    return info
  }
}
