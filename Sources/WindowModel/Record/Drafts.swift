import CloudKitModel
import Configuration
import Platform

/// What the user has typed and not sent. Each draft is a file that only they can read, which outlives
/// the window and goes with its account's sign-out.
@MainLoop
package final class Drafts {
  /// A draft belongs to its record, never to whatever is selected.
  package struct Key: Sendable, Hashable {
    package enum Purpose: Sendable, Hashable {
      case action(String)
      case field(String)
      /// What the field held when the user began with it, or was last told of another's edit.
      case base(String)
    }

    let account: String
    package let recordKey: String
    package let purpose: Purpose

    /// Of a field's draft.
    var base: Key? {
      guard case .field(let name) = purpose else { return nil }
      return Key(account: account, recordKey: recordKey, purpose: .base(name))
    }
  }

  private let locations: Locations
  /// Those that could not be written, as to a full disk.
  private var unsaved: [Key: String] = [:]

  package init(locations: Locations) { self.locations = locations }

  package subscript(key: Key) -> String? {
    get {
      // Most keys have no file.
      unsaved[key] ?? (try? Files.read(path(of: key))).map { String(decoding: $0, as: UTF8.self) }
    }
    set {
      do {
        if let newValue {
          try Files.write(Array(newValue.utf8), to: path(of: key))
        } else {
          try Files.remove(path(of: key))
        }
        unsaved[key] = nil
      } catch {
        unsaved[key] = newValue
      }
    }
  }

  subscript(baseOf key: Key) -> String? {
    get { key.base.flatMap { self[$0] } }
    set { if let base = key.base, self[base] != newValue { self[base] = newValue } }
  }

  /// The names of the fields of a record that are being edited.
  func editedFields(ofRecord recordKey: String, in account: String) -> [String] {
    let stored = Files.names(in: locations.drafts(of: account)).compactMap {
      $0.after(prefix: fingerprint(recordKey) + ".field.")
    }
    let held = unsaved.keys.compactMap { key -> String? in
      if case .field(let name) = key.purpose, key.recordKey == recordKey { name } else { nil }
    }
    return (stored.map(WebAddress.decoded) + held).distinct
  }

  private func path(of key: Key) -> String {
    let name =
      switch key.purpose {
      case .action(let name): "action." + fingerprint(name)
      case .field(let name): "field." + name.percentEncoded
      case .base(let name): "base." + name.percentEncoded
      }
    return "\(locations.drafts(of: key.account))/\(fingerprint(key.recordKey)).\(name)"
  }
}
