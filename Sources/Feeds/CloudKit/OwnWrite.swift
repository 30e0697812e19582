import CloudKitClient
import CloudKitModel
import Inbox
import Platform

/// A write that was made as this device. The server sends no push for it, and this note keeps the
/// catch-up quiet too.
package enum OwnWrite {
  static let prefix = "own "

  /// Runs up to 200 operations, and notes each that succeeds.
  @MainLoop
  package static func perform(
    _ operations: [RecordOperation], in zone: ZoneID, of database: CloudDatabase,
    noting ledger: Ledger
  ) async throws -> [Result<RecordChange, CloudKitError>] {
    func receipt(_ name: String, tag: String?) -> String {
      Self.receipt(RecordAddress(database: database.scope, zone: zone, name: name), tag: tag)
    }
    var undeleted = Set(
      operations.filter { $0.kind == .delete || $0.kind == .forceDelete }.map(\.record.name))
    // Noted first, since the agent may see a deletion before its reply is here.
    try ledger.commit { transaction in
      for name in undeleted { try transaction.claim(receipt: receipt(name, tag: nil)) }
    }
    defer {
      // A deletion that has failed must not hide somebody else's.
      try? ledger.commit { transaction in
        for name in undeleted { try transaction.discard(receipt: receipt(name, tag: nil)) }
      }
    }
    let results = try await database.modify(operations, in: zone)
    for case .success(.deleted(let name)) in results { undeleted.remove(name) }
    try ledger.commit { transaction in
      for case .success(.saved(let record)) in results {
        try transaction.claim(receipt: receipt(record.name, tag: record.version))
      }
    }
    return results
  }

  /// - Parameter tag: `nil` for a deletion.
  static func receipt(_ address: RecordAddress, tag: String?) -> String {
    prefix + fingerprint("\(address.json.serialized) \(tag ?? "")")
  }
}
