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
    let account: String
    let path: String
    /// The same for all drafts of one record.
    let stem: String
    /// What opened the record when the draft was begun.
    let itemID: String?
    let changedAt: Timestamp?
    fileprivate let content: String

    /// If it is that of a record which is not on the server yet.
    package var newRecord: RecordDraft? {
      guard Files.name(of: path).hasPrefix(stem + ".record.") else { return nil }
      return (try? JSON(parsing: content)).flatMap { RecordDraft(json: $0, account: account) }
    }

    package var text: String { newRecord?.words ?? content }
  }

  private let locations: Locations
  private let storage = DraftStorage()
  /// Those of the accounts, once they have been looked for.
  private var listing: (accounts: [String], entries: [Entry])?
  /// Whose drafts ``all`` lists.
  var accounts: [String] = []

  package init(locations: Locations) { self.locations = locations }

  /// `report` is called when the disk begins to refuse drafts.
  func onFailure(_ report: @escaping (any Error) -> Void) { storage.onFailure = report }

  /// Throws if a draft is still only in memory.
  func flush() throws { try storage.flush() }

  package subscript(key: Key) -> String? {
    get { storage[path(of: key)] }
    set { keep(newValue, at: path(of: key)) }
  }

  subscript(baseOf key: Key) -> String? {
    get { key.base.flatMap { self[$0] } }
    set { if let base = key.base, self[base] != newValue { self[base] = newValue } }
  }

  /// With no text, the draft goes.
  func keep(_ text: String?, at path: String) {
    listing = nil
    if let text { return storage.write(text, to: path) }
    do { try remove(path) } catch { storage.onFailure(error) }
  }

  /// Newest first.
  package var all: [Entry] {
    if let listing, listing.accounts == accounts { return listing.entries }
    let entries = accounts.flatMap(entries(of:)).filter { !isUntouched($0) }.sorted {
      ($0.changedAt?.milliseconds ?? .max, $0.path) > ($1.changedAt?.milliseconds ?? .max, $1.path)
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
    if storage[path] != itemID { keep(itemID, at: path) }
  }

  func discard(_ entry: Entry) throws {
    listing = nil
    try remove(entry.path)
  }

  /// Puts back one that has been discarded, before what has been typed in its place.
  func restore(_ entry: Entry) {
    let texts = [entry.content, storage[entry.path]].compactMap(\.self)
    keep(texts.joined(separator: "\n\n"), at: entry.path)
    if let id = entry.itemID { keep(id, at: Self.start(of: entry.path) + ".item") }
  }

  private func entries(of account: String) -> [Entry] {
    let folder = locations.drafts(of: account)
    return storage.names(in: folder).filter(DraftFiles.holdsText).map { name in
      let path = folder + "/" + name
      return Entry(
        account: account, path: path, stem: Files.name(of: Self.start(of: path)),
        itemID: storage[Self.start(of: path) + ".item"],
        changedAt: Files.status(of: path)?.modified, content: storage[path] ?? "")
    }
  }

  /// An editor that has been opened, and still holds what its field did.
  private func isUntouched(_ entry: Entry) -> Bool {
    let start = Self.start(of: entry.path)
    guard let field = entry.path.after(prefix: start + ".field.") else { return false }
    return storage[start + ".base." + field] == entry.content
  }

  /// What only served a record's drafts goes with the last of them.
  private func remove(_ path: String) throws {
    try storage.remove(path)
    let folder = Files.parent(of: path)
    let names = storage.names(in: folder).filter {
      Self.start(of: folder + "/" + $0) == Self.start(of: path)
    }
    guard !names.contains(where: DraftFiles.holdsText) else { return }
    for name in names { try storage.remove(folder + "/" + name) }
  }

  /// A file's path up to the end of its record's stem.
  private static func start(of path: String) -> String {
    Files.parent(of: path) + "/" + Files.name(of: path).prefix { $0 != "." }
  }

  /// The names of the fields of a record that are being edited.
  func editedFields(ofRecord recordKey: String, in account: String) -> [String] {
    storage.names(in: locations.drafts(of: account)).compactMap {
      $0.after(prefix: fingerprint(recordKey) + ".field.").map(WebAddress.decoded)
    }
  }

  func pathForNewRecord(in account: AccountSettings) -> String {
    let stem = [UInt8].random(count: 12).hexadecimal
    return locations.drafts(of: account.name) + "/" + stem
      + DraftFiles.newRecordSuffix(for: account)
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
