import CAdwaita
import Platform
import Rendering
import WindowModel

/// One row of a form, and the row below it that says what is wrong with it.
@MainLoop
final class FormRowView {
  var onChange: @MainLoop (String) -> Void = { _ in }
  var onSubmit: @MainLoop () -> Void = {}

  let row: FormRow
  let widget: Widget
  let messageRow: Widget
  private let message = Widget.paragraph().styled("error field")
  private let toggle: Widget
  private let suggestions = Menu()
  private var suggestionButton: Widget?
  private var lines: (view: Widget, buffer: Widget)?

  init(_ row: FormRow) {
    self.row = row
    messageRow = message.inListRow().set("activatable", false).set("focusable", false).shown(false)
    toggle = .toggle(row.title)
    switch row.control {
    case .toggle:
      widget = .switchRow(row.title, toggle)
      toggle.on("notify::active") { [weak self] in
        self.map { $0.onChange($0.toggle.flag("active") ? "true" : "") }
      }
    case .choice(let values, let labels):
      let model = Widget(gtk_string_list_get_type())
      model.setStrings(labels)
      widget = Widget.preferencesRow(adw_combo_row_get_type(), row.title).set(
        "model", object: model)
      widget.on("notify::selected") { [weak self] in
        self.map { $0.onChange(values[max($0.widget.number("selected"), 0)]) }
      }
    case .lines:
      let buffer = Widget(gtk_text_buffer_get_type())
      let view = Widget.textView(buffer).named(row.title).set("height-request", 48).styled("lines")
      widget = Widget.field(row.title, view).inListRow().set("activatable", false).set(
        "focusable", false)
      lines = (view, buffer)
      buffer.on("changed") { [weak self] in self.map { $0.onChange($0.lines?.buffer.text() ?? "") }
      }
    case .text, .secret, .suggestions, .date, .file:
      widget = .preferencesRow(
        row.control == .secret ? adw_password_entry_row_get_type() : adw_entry_row_get_type(),
        row.title)
      widget.on("changed") { [weak self] in self.map { $0.onChange($0.widget.text()) } }
      widget.on("entry-activated") { [weak self] in self?.onSubmit() }
    }
    if row.control == .date {
      let picker = Widget.dayPicker(
        shown: { [weak self] in FieldEntry.day(in: self?.widget.text() ?? "") },
        onPick: { [weak self] day in
          guard let self else { return }
          onChange(FieldEntry.replacingDay(in: widget.text(), with: day))
        })
      adw_entry_row_add_suffix(widget.cast(), picker.styled("flat").centered().cast())
    }
    if row.control == .file {
      let choose = Widget.button(
        icon: "document-open-symbolic", localized("Choose {field}", ["field": row.title])
      ) { [weak self] in
        spawn { if let path = await Toolkit.frontWindow.choosePath() { self?.onChange(path) } }
      }
      adw_entry_row_add_suffix(widget.cast(), choose.styled("flat").cast())
    }
    guard row.control == .suggestions else { return }
    let button = Widget.menuButton(icon: "pan-down-symbolic", localized("Suggestions"), suggestions)
      .styled("flat").shown(false)
    adw_entry_row_add_suffix(widget.cast(), button.cast())
    Actions(prefix: "row", of: button).add("choose", takesText: true) { [weak self] in
      self?.onChange($0)
    }
    // It comes and goes, so it would be a moving Tab stop.
    button.children.first?.set("focusable", false)
    widget.onKey("<Alt>Down", isFirst: true, button.openMenu)
    suggestionButton = button
  }

  func draw(_ value: String, isShown: Bool) {
    widget.shown(isShown)
    switch row.control {
    case .toggle: toggle.set("active", !value.isEmpty)
    case .choice(let values, _): widget.set("selected", values.firstIndex(of: value) ?? 0)
    case .lines: lines?.buffer.set("text", verbatim: value)
    case .text, .secret, .suggestions, .date, .file: widget.set("text", verbatim: value)
    }
  }

  var takesText: Bool {
    switch row.control {
    case .toggle, .choice: false
    default: true
    }
  }

  /// GTK would select an entry's text, which the first key would then replace.
  func focus() {
    (lines?.view ?? widget).focus()
    if takesText, lines == nil { gtk_editable_set_position(widget.cast(), -1) }
  }

  /// Empty text takes the mark away.
  func mark(_ text: String) {
    widget.styled("error", !text.isEmpty).describe(as: text)
    message.show(text)
    messageRow.shown(!text.isEmpty)
  }

  func suggest(_ values: [String]) {
    suggestions.show([values.map { Menu.Entry(label: $0, action: "row.choose", target: $0) }])
    suggestionButton?.shown(!values.isEmpty)
  }
}
