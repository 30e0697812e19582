import CloudKitModel

/// How much of the server's records a list has.
package enum ListExtent: String, Sendable, JSONRepresentable {
  case loading, complete
  /// There are more than ``limit``, so some are missing.
  case newest
  /// The server allows no listing.
  case seenSoFar = "seen-so-far"

  /// The most records in a list.
  package static let limit: Int = 100_000
}
