import CloudKitModel
import Configuration
import Platform
import Setup

extension Command {
  static let record = Command(
    "record", "save|get|query|delete [ARGUMENT…]", "Save, get, query or delete records",
    options: [
      .account,
      Option("database", "private|public|shared", "Default private, or public under a server key"),
      Option("zone", "NAME", "A custom zone"), Option("create-zone", "Create the zone if need be"),
      Option("owner", "USER", "Whose shared zone"),
      Option("force", "With --file: overwrite a record that has changed since"),
      Option("lines", "A list has a member on each line, in place of commas"),
      Option("name", "NAME", "The record to save; default a new one"),
      Option("once", "UUID", "Create a record that is named by this, unless it exists"),
      Option("file", "FILE", "Save the records in this JSON file, or - for standard input"),
      Option("sort", "FIELD", "For query: order by this field, or by -FIELD for the reverse"),
      Option("limit", "N", "For query: at most N records"),
      Option("as-this-device", "Write as the agent's device, which is then not notified"), .json,
    ] + Option.recording,
    details: """
        ckbell record save TYPE [FIELD=VALUE…]
        ckbell record save --file FILE
        ckbell record get NAME…
        ckbell record query TYPE [PREDICATE]
        ckbell record delete NAME…

      FIELD=VALUE has the type that the field is known to have. Otherwise it is text, or a number if
      it is written as one. FIELD:TYPE=VALUE names the type: string, int, double, date, reference,
      location (LAT,LON), asset (a path) or json ({"value": …, "type": …}). Commas part a list's
      members, a date with no offset is local, and FIELD= clears a field.
      """
  ) { call in
    let verb = try RecordTool.Verb(keyword: call.operands[0])
    let arguments = Array(call.operands.dropFirst())
    let missing: String? =
      switch verb {
      case .get, .delete: arguments.isEmpty ? "a record's name" : nil
      case .query: arguments.isEmpty ? "a record type" : nil
      case .save where call.has("file"): nil
      case .save: arguments.isEmpty || arguments[0].contains("=") ? "a record type" : nil
      }
    if let missing {
      throw ValueError("record \(verb) needs \(missing). See: ckbell record --help")
    }
    guard !call.has("once") || !call.has("name") && !call.has("file") else {
      throw ValueError("--once names the record, so it goes with neither --name nor --file.")
    }
    do {
      try await waiting("Asking the server") { try await RecordTool(call).perform(verb, arguments) }
    } catch let error as CloudKitError where error.code == .zoneNotFound {
      throw CommandFault.noZone
    }
  }
}
