import CAdwaita
import Platform
import Rendering
import WindowModel

/// One field: its name, its value, and its editor while it has a draft.
@MainLoop
final class FieldView: View {
  enum Style {
    /// The pane's heading is its value, so it has only the pencil and the editor.
    case title
    /// The value stands under the name.
    case text
    /// The value stands beside the name.
    case short
  }

  struct Key: Hashable {
    let record: String?
    let field: String
  }

  let widget: Widget
  let edit: Widget

  private let style: Style
  private let label = Widget.paragraph().styled("dim-label")
  private let model: InboxModel
  private let value = KeyedViews<RecordContent.Field, Widget>(in: .column())
  private let editor = KeyedViews<Drafts.Key, DraftEditor>()
  private let flag: Widget

  init(_ name: String, _ style: Style, model: InboxModel) {
    self.model = model
    self.style = style
    edit = Widget.button(icon: "document-edit-symbolic", localized("Edit {field}", ["field": name]))
    { model.editors.edit(name) }.styled("flat pencil").set("valign", GTK_ALIGN_START)
    flag = .toggle(name)
    label.set("tooltip-text", name)
    switch style {
    case .title: widget = editor.widget
    case .text:
      let words = Widget.heightForWidth(
        .column(spacing: 2, [label.styled("caption"), value.widget.styled("record-text")]))
      widget = Widget.column(
        spacing: 6, [.row(spacing: 6, [words.widening(), edit]), editor.widget]
      ).styled("editable")
    case .short:
      editor.widget.set("margin-end", 8).set("margin-bottom", 8)
      label.centered().set("width-chars", 11).set("max-width-chars", 11)
      let words = Widget.heightForWidth(
        .row(spacing: 12, [label, value.widget.widening().centered()]).set("height-request", 34))
      widget = Widget.column(
        spacing: 6, [.row(spacing: 6, [words.widening(), flag, edit]), editor.widget]
      ).styled("field short editable")
    }
    flag.on("notify::active") { [weak self] in
      self.map { model.editors.setFlag(name, to: $0.flag.flag("active")) }
    }
  }

  func draw(_ field: RecordContent.Field, draft: Drafts.Key?) {
    let isFlag = field.isFlag
    let isWriting =
      model.offers.target.map { model.writes.running.contains($0.draft(.field(field.name))) }
      == true
    widget.styled("changed", field.isChanged)
    label.set(
      "label", draft == nil ? field.label.shortened(to: style == .short ? 48 : 120) : field.name)
    value.show(isFlag || field.text.isEmpty || style == .title ? [] : [field], make: makeValue)
    flag.shown(isFlag).set("sensitive", field.entry != nil)
    if !isWriting { flag.set("active", field.text == "1") }
    let wasEditing = editor.widget.holdsFocus
    let editors = editor.show(draft.map { [$0] } ?? []) { [model] in
      DraftEditor(
        $0, name: field.name, entry: field.entry ?? .text,
        acceptLabel: localized("Save"), model: model
      ) { model.editors.save(field.name) }
    }
    editors.first?.draw()
    edit.shown(field.entry != nil && draft == nil)
    if wasEditing, editors.isEmpty { edit.focus() }
  }

  func focusEditor(_ draft: Drafts.Key) { editor[draft]?.focus() }

  private func makeValue(_ field: RecordContent.Field) -> Widget {
    if let link = field.link {
      let button = Widget.button(wrapping: field.text) { [model] in model.record.follow(link) }
      return button.named("\(field.name): \(field.text)").styled("flat reference").set(
        "halign", GTK_ALIGN_START)
    }
    let label = Widget.paragraph(Markup(RichText(plain: field.text))).set("selectable", true)
    if style == .short { label.set("width-chars", 8) }
    label.describe(as: field.name)
    label.opensLinks(with: model)
    guard let whole = field.wholeText else { return label }
    return .column(
      spacing: 6,
      [
        label,
        .button(localized("Copy the Whole Text")) { [model] in model.views.onEffect(.copy(whole)) },
      ])
  }
}
