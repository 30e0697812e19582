import CAdwaita
import Platform
import Rendering
import WindowModel

/// Where a reply or a field's new value is typed. It belongs to one draft for life.
@MainLoop
final class DraftEditor: View {
  let widget: Widget
  private let key: Drafts.Key
  private let model: InboxModel
  private let hasLines: Bool
  private let acceptLabel: String
  private let failure = Widget.paragraph().styled("error").set(
    "accessible-role", GTK_ACCESSIBLE_ROLE_ALERT)
  private let input: Widget
  /// Whatever has the property `text`.
  private let content: Widget
  private let accept: Widget
  private let discard: Widget

  init(
    _ key: Drafts.Key, name: String, hasLines: Bool, acceptLabel: String, model: InboxModel,
    onAccept: @escaping @MainLoop () -> Void
  ) {
    self.key = key
    self.model = model
    self.hasLines = hasLines
    self.acceptLabel = acceptLabel
    let frame: Widget
    if hasLines {
      content = Widget(gtk_text_buffer_get_type())
      input = Widget(gtk_text_view_get_type()).set("buffer", object: content).set(
        "accepts-tab", false
      )
      frame = Widget.scroller(input).set("min-content-height", 56).set("max-content-height", 180)
        .set("propagate-natural-height", true)
      frame.styled("editor")
    } else {
      input = Widget(gtk_entry_get_type()).on("activate", onAccept)
      content = input
      frame = input
    }
    accept = Widget.button(acceptLabel, onAccept).styled("suggested-action")
    discard = .button(localized("Discard")) { model.writes.discard(key) }
    let isReply = if case .action = key.purpose { true } else { false }
    let buttons = Widget.row(spacing: 6, [discard, accept]).set("halign", GTK_ALIGN_END)
    widget = .column(
      spacing: 6,
      [Widget.paragraph(name).styled("caption dim-label").shown(isReply), failure, frame, buttons])
    input.named(name).onKey("<Control>Return|<Control>KP_Enter", isFirst: true, onAccept)
    content.on("changed") { [weak self] in
      self.map { model.writes.type($0.content.text(), into: key) }
    }
  }

  func draw() {
    let draft = model.writes.drafts[key]
    let reason = model.writes.failures[key]
    let isBusy = model.writes.running.contains(key)
    if hasLines { input.wrapping(draft ?? "") }
    content.set("text", verbatim: draft ?? "")
    if failure.text("label") != reason ?? "", widget.holdsFocus { widget.scrollIntoView() }
    failure.show(reason ?? "")
    accept.set("label", reason == nil ? acceptLabel : localized("Try Again"))
    for button in [accept, discard] {
      // A button that is disabled would drop the focus.
      if button.holdsFocus, draft == nil || isBusy { focus() }
      button.set("sensitive", draft != nil && !isBusy)
    }
  }

  func focus() {
    input.focus()
    widget.scrollIntoView()
  }
}
