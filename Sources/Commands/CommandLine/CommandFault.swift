import CloudKitModel
import Platform

/// Why a command failed, where neither its usage nor a server's own words say so.
enum CommandFault: Error, CustomStringConvertible {
  case noRecord(String, in: ZoneID)
  case createdAlready(String)
  case keyTaken(String)
  case noZone, noDaemon
  case noRecordsYet(reason: String?)
  case emptyFile(String)
  case unreadableFile(String, any Error)
  case badRecord(number: Int, file: String, any Error)
  case removalDeclined
  case removalUnconfirmed(advice: String)
  case removalIncomplete(leftOver: String)
  case damagedStore(DatabaseError)

  var description: String {
    switch self {
    case .noRecord(let name, let zone):
      "there is no record \(name) in \(zone.name). Check its name, --zone and --database"
    case .createdAlready(let name):
      "the record has been created already, as \(name), and now differs from this. Edit it instead"
    case .keyTaken(let name):
      "\(name) exists already. Give the new row another key, or edit that one"
    case .noZone: "the zone does not exist. Check its name, or add --create-zone"
    case .noDaemon: "this session has no notification daemon. Start one, such as dunst"
    case .noRecordsYet(let reason):
      "the records could not be loaded\(reason.map { ": " + $0 } ?? ""). See: ckbell status"
    case .emptyFile(let name): "\(name) is empty. Nothing was saved"
    case .unreadableFile(let name, let error): "\(name): \(error)"
    case .badRecord(let number, let file, let flaw):
      "\(file): record \(number): \("\(flaw)".trimmingFullStop). Nothing was saved"
    case .removalDeclined: "nothing was removed"
    case .removalUnconfirmed(let advice): advice
    case .removalIncomplete(let leftOver):
      "\(leftOver) Nothing else was removed. Try again, or add --yes"
    case .damagedStore(let error): "\(error). It has been repaired, so run this again"
    }
  }
}

extension String {
  fileprivate var trimmingFullStop: Substring { dropLast(last == "." ? 1 : 0) }
}
