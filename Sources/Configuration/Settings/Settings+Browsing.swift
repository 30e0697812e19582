import CloudKitModel
import Vocabulary

extension SubscriptionSettings {
  /// Starts the name of what is only browsed. No section's name can start so.
  package static let browsingMark: String = "\t"

  package var isBrowsing: Bool { name.hasPrefix(Self.browsingMark) }
}

extension Settings {
  /// Follows `source` as a subscription would, but saves nothing on the server and makes no item.
  package func browsing(_ source: ListSource) throws -> SubscriptionSettings {
    let owner = try account(named: source.account)
    guard owner.cloudKit != nil else {
      throw ValueError(
        "\(owner.name) is an ntfy account, which has no record types. Name a subscription.")
    }
    var settings: SubscriptionSettings
    do throws(ConfigurationError) {
      let entries = source.keys.merging(["register": "false"]) { $1 }.map {
        (key: $0.key, value: $0.value)
      }
      let document = try INIDocument("", path: "").setting(entries, in: .subscription, "list")
      settings = try SubscriptionSettings(
        SectionReader(document.sections[0], of: .subscription, in: document), accounts: accounts)
    } catch {
      throw ValueError(
        "\(error.key ?? "source"): \(error.reason.replacing("this key", with: "it"))")
    }
    settings.name = SubscriptionSettings.browsingMark + settings.source.fingerprint
    settings.firesOn = []
    settings.source.knownType = schemas[owner.name]?.type(named: source.recordType)
    return settings
  }
}
