import AgentAPI
import CloudKitModel
import Configuration
import Platform
import Rendering
import Vocabulary

/// Chooses a record type to look at, without subscribing to it.
@MainLoop
package final class BrowseForm: Form {
  package let title: String = localized("Browse")
  package let acceptLabel: String = localized("Show")
  package let rows: [FormRow]
  package var values: [String: String]

  private let model: InboxModel
  private let settings: Settings

  package init(model: InboxModel, commands: CommandRunner) throws {
    self.model = model
    settings = try Settings(contentsOf: commands.configuration)
    let accounts = model.browsableAccounts
    rows = [
      FormRow("account", localized("Account"), .choice(values: accounts, labels: accounts)),
      .database, FormRow("record-type", localized("Record Type"), .suggestions),
      FormRow("zone", localized("Zone")).advanced,
    ]
    let current = model.list.place.account(in: model.status)
    values = [
      "account": accounts.first { $0 == current } ?? accounts.first ?? "", "database": "private",
    ]
  }

  package func isShown(_ key: String) -> Bool {
    switch (key, settings.accounts.first { $0.name == values["account"] }?.service) {
    case ("account", _): model.browsableAccounts.count > 1
    case ("database", .cloudKit(let cloudKit)): !cloudKit.usesServerKey
    case ("zone", _): ["private", "shared"].contains(self["database"])
    default: true
    }
  }

  package var source: ListSource {
    ListSource(
      account: values["account"], database: DatabaseScope(rawValue: self["database"]) ?? .public,
      zone: self["zone"].nonEmpty, recordType: self["record-type"])
  }

  package func check() throws {
    try require("record-type")
    _ = try settings.browsing(source)
  }

  package func save() async throws { model.navigator.go(to: .browse(source)) }
}

extension InboxModel {
  /// Only a CloudKit account has an environment, and records.
  package var browsableAccounts: [String] {
    status.accounts.filter { $0.environment != nil }.map(\.name)
  }
}
