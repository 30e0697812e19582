import CloudKitModel
import Configuration
import Desktop
import Inbox
import Platform
import Rendering

/// Builds the banner of an item or a summary: its text and buttons.
@MainLoop
struct BannerComposer {
  let history: History
  let preferences: Preferences

  func banner(for item: Item) -> Banner {
    let rules = preferences.rules(for: item)
    var banner = Banner(title: item.localizedTitle, body: item.body, target: item.id)
    let offers = Offer.all(for: item, preferences: preferences).map {
      (action: $0.action, label: $0.label)
    }
    banner.buttons = [(.open, localized("Open"))] + offers + [(.markRead, localized("Mark read"))]
    banner.urgency = rules.subscription?.urgency ?? item.urgency
    banner.icon = rules.subscription?.icon
    banner.survivesAgent = rules.onColdLaunch != .ignore
    return banner
  }

  /// `nil` when all of it has been read.
  func banner(for summary: Summary, id: String) throws -> Banner? {
    let total = try history.unreadCount(inSummary: id)
    guard total > 0 else { return nil }
    let titles = try history.newest(inSummary: id, unreadOnly: true, limit: 3).map {
      $0.localizedTitle.printableLine.shortened(to: 60)
    }
    let parts = try history.unreadCounts(inSummary: id)
    let counts =
      parts.prefix(4).map {
        localized("{number} in {name}", ["number": String($0.count), "name": $0.subscription])
      } + (parts.count > 4 ? ["…"] : [])
    let newest =
      titles.distinct.joined(separator: " · ")
      + (total > titles.count ? " …" : "")
    var banner = Banner(
      title: Self.headline(count: total, isCritical: summary == .critical),
      body: newest + "\n" + counts.joined(separator: ", "), target: id)
    banner.buttons = [(.open, localized("Open")), (.markRead, localized("Mark read"))]
    banner.urgency = summary.urgency
    banner.survivesAgent = preferences.rules(for: nil).onColdLaunch != .ignore
    return banner
  }

  static func headline(count: Int, isCritical: Bool = false) -> String {
    isCritical
      ? localized("{count} critical change", plural: "{count} critical changes", count: count)
      : localized("{count} change", plural: "{count} changes", count: count)
  }
}
