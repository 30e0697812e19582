/// A back end's own name for a banner that it has shown. Nothing else reads it.
package struct BannerHandle: Sendable, Hashable {
  package let text: String

  package init(_ text: String) { self.text = text }
}

/// A banner that is on screen or in the desktop's list, or a summary that is on its way there.
package struct PostedBanner: Sendable, Equatable {
  /// What a summary has yet to do.
  package enum Due: String, Sendable {
    case popUp = "pop-up"
    case redraw
  }

  /// A record's key, or a summary's.
  package let key: String
  /// The id of the item or the summary that a click opens.
  package var target: String
  /// `nil` for a summary that has not been shown yet, or was dismissed.
  package var handle: BannerHandle?
  package var due: Due?

  package init(key: String, target: String, handle: BannerHandle?, due: Due? = nil) {
    self.key = key
    self.target = target
    self.handle = handle
    self.due = due
  }
}
