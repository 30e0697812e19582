import CloudKitModel
import Desktop
import Inbox

/// A request to act on an item or a summary.
package struct Click: Sendable {
  enum Origin {
    case desktop
    /// Any web page can follow one.
    case link
    case command
  }

  /// `nil` for the launcher, which lists what is unread.
  package let id: String?
  let action: BannerAction
  let activationToken: String?
  let origin: Origin

  init(
    id: String?, action: BannerAction = .open, activationToken: String?, origin: Origin = .desktop
  ) {
    self.id = id
    self.action = action
    self.activationToken = activationToken?.nonEmpty
    self.origin = origin
  }

  /// From an id or a link; empty for the list of what is unread.
  package init(reference: String, activationToken: String?) {
    let linked = ItemLink.id(in: reference)
    self.init(
      id: linked ?? reference.nonEmpty, activationToken: activationToken,
      origin: linked == nil ? .command : .link)
  }

  var reference: String { id.map { origin == .command ? $0 : ItemLink.url(for: $0) } ?? "" }
}

/// What a click has done.
package enum ClickAnswer: Sendable {
  /// - Parameter with: The address or the program.
  case opened(any Subject, with: String)
  case acted(on: any Subject, action: String)
  case openedSummary(id: String)
}
