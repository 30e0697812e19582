import Platform

/// The window's drafts, as those see them who only count or move them. A file's name starts with its record's stem.
package struct DraftFiles {
  private let locations: Locations

  package init(_ locations: Locations) { self.locations = locations }

  /// Whether a file of this name is a draft, and does not only serve one.
  package static func holdsText(_ name: String) -> Bool {
    ["action", "field", "record"].contains(name.split(separator: ".").dropFirst().first)
  }

  /// How the file of a record that is not on the server yet is named, after its stem.
  package static func newRecordSuffix(for account: AccountSettings) -> String {
    ".record." + fingerprint(account.identity)
  }

  package func count(of account: String) -> Int { names(of: account).count(where: Self.holdsText) }

  /// Those of the new records that were begun for `account` under another name.
  package func stems(ofNewRecordsFor account: AccountSettings, once former: String) -> [String] {
    names(of: former).filter { $0.hasSuffix(Self.newRecordSuffix(for: account)) }.map(Self.stem)
  }

  package func stems(of account: String) -> Set<String> { Set(names(of: account).map(Self.stem)) }

  package func move(from account: String, to other: String, where isMeant: (_ stem: String) -> Bool)
    throws
  {
    for name in names(of: account) where isMeant(Self.stem(of: name)) {
      try Files.makeDirectory(locations.drafts(of: other))
      try Files.move(
        locations.drafts(of: account) + "/" + name, to: locations.drafts(of: other) + "/" + name)
    }
    if names(of: account).isEmpty { try Files.remove(locations.drafts(of: account)) }
  }

  private func names(of account: String) -> [String] {
    Files.names(in: locations.drafts(of: account))
  }

  private static func stem(of name: String) -> String { String(name.prefix { $0 != "." }) }
}
