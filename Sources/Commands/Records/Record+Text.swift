import CloudKitModel
import Configuration
import Rendering

extension Record {
  /// Its type and name, and a line for each of its fields.
  var terminalText: String {
    let heading = "\(displayType ?? "") \(name)".printableLine
    let rows = displayFields.map { ["  " + $0.name, $0.value.readableText.shortened(to: 200)] }
    return rows.isEmpty ? heading : heading + "\n" + table(rows)
  }
}
