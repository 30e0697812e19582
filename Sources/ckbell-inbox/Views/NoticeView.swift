import CAdwaita
import Platform
import WindowModel

/// Draws a notice above the list, or in its place.
@MainLoop
struct NoticeView {
  let bar: Widget
  let page: Widget
  private let title = Widget.paragraph().styled("heading")
  private let detail = Widget.paragraph().set("lines", 4).set("ellipsize", PANGO_ELLIPSIZE_END)
  private let barButton: Widget
  private let pageButton: Widget

  init(onRemedy: @escaping @MainLoop () -> Void) {
    barButton = Widget.button("", onRemedy).set("halign", GTK_ALIGN_START)
    pageButton = Widget.button("", onRemedy).set("halign", GTK_ALIGN_CENTER).styled(
      "pill suggested-action")
    bar = Widget.column(spacing: 4, [title, detail, barButton]).styled("notice tools")
    page = Widget.statusPage(child: pageButton).styled("compact")
  }

  func draw(_ notice: Notice?, hasRows: Bool) {
    bar.shown(notice != nil && hasRows)
    page.shown(!hasRows)
    title.show(notice?.title ?? "")
    detail.set("tooltip-text", notice?.detail ?? "").show(notice?.detail ?? "")
    page.set("icon-name", notice?.icon ?? "").set("title", notice?.title ?? "").set(
      "description", Markup(literal: notice?.detail ?? ""))
    for button in [barButton, pageButton] { button.show(notice?.remedy?.label ?? "") }
  }
}
