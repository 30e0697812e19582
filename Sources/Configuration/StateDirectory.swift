import Platform

/// Gives each computer that shares a home a state of its own, since cursors, device tokens and
/// SQLite's locks all belong to one computer.
///
/// The first computer to use the directory keeps it, and the link `computer` in it names that one.
/// Every other has a folder under `computers`.
struct StateDirectory: Sendable {
  let base: String

  private var ownerLink: String { base + "/computer" }

  /// This computer's id, if the directory is another's.
  var guest: String? {
    claim()
    guard let owner = Files.destination(ofLink: ownerLink), owner != Host.computerID else {
      return nil
    }
    return Host.computerID
  }

  /// Does nothing if the directory is not there yet, or has an owner.
  func claim() {
    if let id = Host.computerID { try? Files.makeLink(at: ownerLink, to: id) }
  }
}
