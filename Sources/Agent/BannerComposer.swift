import CloudKitModel
import Configuration
import Desktop
import Inbox
import Platform

/// Words and dresses the banners of items and summaries.
@MainLoop
struct BannerComposer {
  /// A banner waits no longer than this for its picture.
  private static let picturePatience = Duration.seconds(2)

  let context: AgentContext

  func banner(for item: Item) async throws -> Banner {
    let rules = context.rules(for: item)
    var banner = Banner(title: item.title, body: item.body, target: item.id)
    let links = item.traits.buttons.enumerated().map {
      (action: BannerAction.link($0), label: $1.label)
    }
    banner.buttons = [(.open, "Open")] + links + [(.markRead, "Mark read")]
    banner.urgency = rules.subscription?.urgency ?? item.traits.urgency ?? .normal
    banner.icon = rules.subscription?.icon
    banner.survivesAgent = rules.onColdLaunch != .ignore
    if let field = rules.subscription?.image, let record = try context.inbox.copy(of: item) {
      let (located, failure) = await context.cache.withAssets(record, of: item, only: field) {
        asset, path in
        try await context.clock.withDeadline(Self.picturePatience) {
          try await context.download(for: item)(asset, path)
        }
      }
      if let failure {
        context.report(failure, while: "\(item.subscription): the banner has no picture")
      }
      banner.image = RecordCache.picture(in: located[field])
    }
    return banner
  }

  /// `nil` when all of it has been read.
  func summary(id: String) throws -> Banner? {
    let (total, parts) = try context.inbox.tally(ofSummary: id, unreadOnly: true)
    guard total > 0 else { return nil }
    let named = parts.prefix(4).map { "\($0.count) in \($0.name)" } + (parts.count > 4 ? ["…"] : [])
    var banner = Banner(
      title: Self.headline(count: total), body: named.joined(separator: ", "), target: id)
    banner.buttons = [(.open, "Open"), (.markRead, "Mark read")]
    banner.survivesAgent = context.rules(for: nil).onColdLaunch != .ignore
    return banner
  }

  static func headline(count: Int) -> String { count == 1 ? "1 change" : "\(count) changes" }
}
