import CloudKitModel
import Platform

/// A write that was made as this device. The server sends no push for it, and this note keeps the
/// catch-up quiet too.
package enum OwnWrite {
  static let prefix = "own "

  /// - Parameter tag: `nil` for a deletion.
  package static func receipt(_ address: RecordAddress, tag: String?) -> String {
    prefix + fingerprint("\(address.json.serialized) \(tag ?? "")")
  }
}
