import AgentAPI
import CloudKitModel
import Platform
import Rendering
import Vocabulary

/// What takes the Records that are shown to a command.
extension InboxModel {
  /// Where a new record of the list goes: beside the open one or the first, since an app keeps a type in one zone.
  ///
  /// `nil` for a list of several types that has no row to go by.
  package func sourceOfNewRecord(commands: CommandRunner) async throws -> ListSource? {
    if let id = (list.rows.selected + list.rows.all).first?.id,
      let source = try await agent.record(id, .stored).source
    {
      return source
    }
    let keys = try list.place.keys(in: commands)
    return keys["record-type"].map {
      ListSource(
        account: keys["account"], database: keys["database"].flatMap(DatabaseScope.init(rawValue:)),
        zone: keys["zone"],
        recordType: $0)
    }
  }

  func showCreatedRecord() {
    undo.push(.irreversible(label: localized("Create")))
    views.onEffect(.toast(localized("Created")))
    list.keepChecking(after: .zero)
    record.refresh(after: .zero)
  }

  /// Writes what is shown as CSV, in its order.
  package func export(to path: String, commands: CommandRunner) async throws {
    guard let query = list.query else { return }
    var options = query.source?.keys.filter { $0.key != "kind" } ?? [:]
    options["where"] = query.predicate
    options["sort"] = query.sort
    options["search"] = query.search
    let output = try await commands.run(
      "list", query.subscription.nonEmpty, flags: ["csv"], options: options, savingTo: path)
    let saved = localized("Saved {file}", ["file": Files.name(of: path)])
    views.onEffect(.toast(saved, detail: output.warnings.joined(separator: "\n\n").nonEmpty))
  }
}
