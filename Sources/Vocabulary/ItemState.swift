import CloudKitModel

/// What has become of an item.
package enum ItemState: String, Sendable, JSONRepresentable {
  case unread, read
  /// A later change to its record has taken its place.
  case superseded
  /// Its record is gone, no longer matches, or was taken back by its sender.
  case withdrawn
  /// It is no longer in the history.
  case removed
}
