import CloudKitModel
import Configuration
import Inbox
import Platform
import Rendering
import Vocabulary

/// A record, made ready for a handler or an `on-change` command.
@MainLoop
package struct HandlerInput {
  package let values: Template.Values
  package let environment: [String: String]
  /// `nil` for a message, which cannot be written.
  package let commandRun: CommandRun?

  /// Writes the record's file. `purpose` keeps a click's file apart from that of `on-change`.
  package init(
    _ record: Record, of item: any Subject, purpose: String, state: AppState, isStale: Bool,
    activationToken: String? = nil, references: [String: Record] = [:], input: String? = nil,
    cache: RecordCache
  ) throws {
    let file = try cache.write(
      record.json.bytes + [UInt8(ascii: "\n")], named: "\(item.id).\(purpose).json", for: item)
    var values = item.templateValues(
      record: record.withOverflowResolved, references: references, file: file)
    values.variables[.input] = input
    values.variables[.now] = SystemClock.wallTime.iso8601
    self.values = values
    if let address = item.address, let tag = record.changeTag, !item.isMessage {
      commandRun = CommandRun(
        id: item.id, account: item.account, address: address, handedTag: tag,
        file: cache.path(of: "\(item.id).\(purpose).\(fingerprint(tag)).run", for: item))
    } else {
      commandRun = nil
    }
    let particulars = item.isMessage ? Message(record).environment : commandRun?.environment ?? [:]
    environment = Self.environment(activationToken: activationToken).merging(particulars) { $1 }
      .merging([
        "CKBELL_ITEM_ID": item.id, "CKBELL_RECORD_FILE": file, "CKBELL_RECORD_NAME": record.name,
        "CKBELL_RECORD_TYPE": record.type ?? item.recordType ?? "",
        "CKBELL_SUBSCRIPTION": item.subscriptionName,
        "CKBELL_REASON": (item.reason ?? .updated).rawValue, "CKBELL_APP_STATE": state.rawValue,
        "CKBELL_STALE": isStale ? "1" : "0",
      ]) { $1 }
  }

  package func run(_ command: CommandTemplate) throws -> Subprocess {
    try Subprocess(command.arguments(values), environment: environment)
  }

  /// The variables through which a program's window may take the focus, on Wayland and on X11.
  package static func environment(activationToken token: String?) -> [String: String] {
    token.map { ["XDG_ACTIVATION_TOKEN": $0, "DESKTOP_STARTUP_ID": $0] } ?? [:]
  }
}
