import Platform
import WindowModel

/// Draws a notice above the list, or in its place.
@MainLoop
final class NoticeView {
  /// What the notice's button does.
  private(set) var remedy: Notice.Remedy?
  private let layout: Layout

  init(layout: Layout) { self.layout = layout }

  func showAboveRows(_ notice: Notice?) {
    remedy = notice?.remedy
    layout["pages"].showPage("rows")
    layout["notice"].set("visible", notice != nil)
    layout["noticeTitle"].show(notice?.title ?? "")
    layout["noticeDetail"].show(notice?.detail ?? "")
    layout["noticeDetail"].set("tooltip-text", notice?.detail ?? "")
    layout["noticeButton"].show(remedy?.label ?? "")
  }

  func showInPlaceOfRows(_ notice: Notice) {
    remedy = notice.remedy
    layout["pages"].showPage("empty")
    layout["notice"].set("visible", false)
    layout["empty"].set("icon-name", notice.icon)
    layout["empty"].set("title", notice.title)
    layout["empty"].set("description", Markup(literal: notice.detail))
    layout["emptyButton"].show(remedy?.label ?? "")
  }
}
