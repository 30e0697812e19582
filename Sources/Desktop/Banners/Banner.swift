import CloudKitModel
import Configuration
import Vocabulary

/// A notification, in plain text, before any desktop's markup.
package struct Banner: Sendable {
  package var title: String
  package var body: String
  /// The id of the item or the summary that a click opens; `nil` for a notice.
  package var target: String?
  package var buttons: [(action: BannerAction, label: String)] = []
  package var urgency: Urgency = .normal
  package var sound: Sound = .off
  /// An icon's name or path.
  package var icon: String?
  /// The path of a picture.
  package var image: String?
  /// Whether it should stay when the agent has gone, and a click start the agent again.
  package var survivesAgent: Bool = false

  package init(title: String, body: String, target: String? = nil) {
    self.title = title.printableLine.shortened(to: 200).trimmed.nonEmpty ?? "ckbell"
    self.body = body.shortened(to: 1000).printable
    self.target = target
  }
}

/// What the user chose on a banner.
package enum BannerAction: Sendable, Equatable {
  case open, markRead
  /// One of the item's own buttons.
  case link(Int)
  /// An `[action NAME]` of the configuration.
  case custom(name: String)

  package init?(key: String) {
    if let index = key.after(prefix: "link").flatMap({ Int($0) }) {
      self = .link(index)
    } else if let encoded = key.after(prefix: "do-") {
      let bytes = Array(encoded).batches(of: 2).compactMap { UInt8(String($0), radix: 16) }
      self = .custom(name: String(decoding: bytes, as: UTF8.self))
    } else if let action: BannerAction = ["default": .open, "open": .open, "read": .markRead][key] {
      self = action
    } else {
      return nil
    }
  }

  /// GNOME takes only letters, digits, hyphens and dots here.
  package var key: String {
    switch self {
    case .open: "open"
    case .markRead: "read"
    case .link(let index): "link\(index)"
    case .custom(let name): "do-" + name.utf8.hexadecimal
    }
  }
}
