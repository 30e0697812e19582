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
  private let entry: FieldEntry
  private let acceptLabel: String
  private let failure = Widget.paragraph().styled("error").set(
    "accessible-role", GTK_ACCESSIBLE_ROLE_ALERT)
  private let placeholder: Widget
  private let input: Widget
  /// Whatever has the property `text`.
  private let content: Widget
  private let accept: Widget
  private let discard: Widget
  private let buttons: Widget

  init(
    _ key: Drafts.Key, name: String, entry: FieldEntry, acceptLabel: String, model: InboxModel,
    onAccept: @escaping @MainLoop () -> Void
  ) {
    self.key = key
    self.model = model
    self.entry = entry
    self.acceptLabel = acceptLabel
    placeholder = Widget.line(name).styled("dim-label placeholder").set("can-target", false).set(
      "valign", GTK_ALIGN_START
    )
    .set("accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION)
    let frame: Widget
    var adjustment: Widget?
    if entry.hasLines {
      content = Widget(gtk_text_buffer_get_type())
      input = .textView(content)
      // A scroll bar's least height would be more than a line.
      let scroller = Widget.scroller(input).set("vscrollbar-policy", GTK_POLICY_EXTERNAL).set(
        "min-content-height", 36
      ).set("max-content-height", 180)
        .set("propagate-natural-height", true)
      adjustment = scroller.verticalAdjustment
      frame = Widget.overlay(scroller.styled("editor")).float(placeholder)
    } else {
      input = Widget(gtk_entry_get_type()).on("activate", onAccept).widening()
      content = input
      let pickers = (entry == .date ? [key] : []).map { key in
        Widget.dayPicker(
          shown: { FieldEntry.day(in: model.writes.drafts[key] ?? "") },
          onPick: {
            model.writes.type(
              FieldEntry.replacingDay(in: model.writes.drafts[key] ?? "", with: $0), into: key)
          })
      }
      frame = .row(spacing: 6, [input] + pickers)
    }
    accept = Widget.button(acceptLabel, onAccept).styled("suggested-action")
    discard = .button(localized("Discard")) { model.editors.discard(key) }
    buttons = Widget.row(spacing: 6, [discard, accept]).set("halign", GTK_ALIGN_END)
    widget = .column(spacing: 6, [failure, frame, buttons])
    // A text view learns its height only once it has been laid out, and does not ask for room then.
    adjustment?.receive("changed") { [weak self] _ in MainLoop.post { self?.input.measureAgain() } }
    input.named(name).onKey("<Control>Return|<Control>KP_Enter", isFirst: true, onAccept)
    content.on("changed") { [weak self] in
      self.map { model.writes.type($0.content.text(), into: key) }
    }
  }

  func draw() {
    let draft = model.writes.drafts[key]
    let reason = model.writes.failures[key]
    let isBusy = model.writes.running.contains(key)
    if entry.hasLines { input.wrapping(draft ?? "") }
    content.set("text", verbatim: draft ?? "")
    placeholder.shown(draft == nil)
    if failure.text("label") != reason ?? "", widget.holdsFocus { widget.scrollIntoView() }
    failure.show(reason ?? "")
    let hasFailed = reason != nil && !model.writes.overtaken.contains(key)
    accept.set("label", hasFailed ? localized("Try Again") : acceptLabel)
    for button in [accept, discard] {
      // A button that is disabled would drop the focus.
      if button.holdsFocus, draft == nil || isBusy { focus() }
      button.set("sensitive", draft != nil && !isBusy)
    }
    buttons.shown(draft != nil)
  }

  func focus() {
    input.focus()
    widget.scrollIntoView()
  }
}
