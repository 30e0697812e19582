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
    /// What opens the record, if it is for just one. It is no part of which draft this is.
    var itemID: String?

    package static func == (left: Key, right: Key) -> Bool {
      (left.account, left.recordKey, left.purpose) == (
        right.account, right.recordKey, right.purpose
      )
    }

    package func hash(into hasher: inout Hasher) {
      hasher.combine(recordKey)
      hasher.combine(purpose)
    }

    /// Of a field's draft.
    var base: Key? {
      guard case .field(let name) = purpose else { return nil }
      return Key(account: account, recordKey: recordKey, purpose: .base(name))
    }
  }

  /// A draft as its file has it, whatever has become of its record.
  package struct Entry: Sendable, Hashable {
    let path: String
    /// The same for all drafts of one record.
    let stem: String
    /// What opened the record when the draft was begun.
    let itemID: String?
    let changedAt: Timestamp?
    package let text: String
  }

  private let locations: Locations
  /// Those of the accounts, once they have been looked for.
  private var listing: (accounts: [String], entries: [Entry])?
  /// Whose drafts ``all`` lists.
  var accounts: [String] = []
  /// Those that could not be written, as to a full disk.
  private var unsaved: [Key: String] = [:]

  package init(locations: Locations) { self.locations = locations }

  package subscript(key: Key) -> String? {
    get {
      // Most keys have no file.
      unsaved[key] ?? text(at: path(of: key))
    }
    set {
      listing = nil
      do {
        if let newValue {
          try Files.write(Array(newValue.utf8), to: path(of: key))
        } else {
          try Files.remove(path(of: key))
          try removeLeftovers(beside: path(of: key))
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

  /// Newest first.
  package var all: [Entry] {
    if let listing, listing.accounts == accounts { return listing.entries }
    let entries = accounts.map(locations.drafts(of:)).flatMap { folder in
      Files.names(in: folder).filter(Self.holdsText).map { entry(at: folder + "/" + $0) }.filter {
        !isUntouched($0)
      }
    }.sorted {
      ($0.changedAt?.milliseconds ?? 0, $0.path) > ($1.changedAt?.milliseconds ?? 0, $1.path)
    }
    listing = (accounts, entries)
    return entries
  }

  /// The agent moves and removes drafts with their accounts.
  func lookAgain() { listing = nil }

  package var stems: Set<String> { Set(all.map(\.stem)) }

  package func exists(forRecord recordKey: String) -> Bool {
    !all.isEmpty && stems.contains(fingerprint(recordKey))
  }

  /// Notes what opens the draft's record, by which the list of drafts leads back to it.
  func note(itemID: String, for key: Key) {
    let path = Self.start(of: path(of: key)) + ".item"
    // Without it, the draft is listed by its text alone.
    if text(at: path) != itemID { try? Files.write(Array(itemID.utf8), to: path) }
    listing = nil
  }

  func discard(_ entry: Entry) throws {
    listing = nil
    try Files.remove(entry.path)
    try removeLeftovers(beside: entry.path)
  }

  /// Puts back one that has been discarded, before what has been typed in its place.
  func restore(_ entry: Entry) throws {
    listing = nil
    let texts = [entry.text, text(at: entry.path)].compactMap(\.self)
    try Files.write(Array(texts.joined(separator: "\n\n").utf8), to: entry.path)
    if let id = entry.itemID {
      try Files.write(Array(id.utf8), to: Self.start(of: entry.path) + ".item")
    }
  }

  private func entry(at path: String) -> Entry {
    Entry(
      path: path, stem: Files.name(of: Self.start(of: path)),
      itemID: text(at: Self.start(of: path) + ".item"),
      changedAt: Files.status(of: path)?.modified, text: text(at: path) ?? "")
  }

  /// An editor that has been opened, and still holds what its field did.
  private func isUntouched(_ entry: Entry) -> Bool {
    let start = Self.start(of: entry.path)
    return entry.path.after(prefix: start + ".field.").map {
      text(at: start + ".base." + $0) == entry.text
    } ?? false
  }

  private func text(at path: String) -> String? {
    (try? Files.read(path)).map { String(decoding: $0, as: UTF8.self) }
  }

  /// What only served a record's drafts goes with the last of them.
  private func removeLeftovers(beside path: String) throws {
    let folder = Files.parent(of: path)
    let names = Files.names(in: folder).filter {
      Self.start(of: folder + "/" + $0) == Self.start(of: path)
    }
    guard !names.contains(where: Self.holdsText) else { return }
    for name in names { try Files.remove(folder + "/" + name) }
  }

  private static func holdsText(_ name: String) -> Bool {
    ["action", "field"].contains(name.split(separator: ".").dropFirst().first)
  }

  /// A file's path up to the end of its record's stem.
  private static func start(of path: String) -> String {
    Files.parent(of: path) + "/" + Files.name(of: path).prefix { $0 != "." }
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

  func path(of key: Key) -> String {
    let name =
      switch key.purpose {
      case .action(let name): "action." + fingerprint(name)
      case .field(let name): "field." + name.percentEncoded
      case .base(let name): "base." + name.percentEncoded
      }
    return "\(locations.drafts(of: key.account))/\(fingerprint(key.recordKey)).\(name)"
  }
}
