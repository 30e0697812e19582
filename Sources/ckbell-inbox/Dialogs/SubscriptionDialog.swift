import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

extension SubscriptionForm {
  /// The form, with the values to tick and a preview of its latest matches.
  func present(over parent: Widget) {
    let checklist = ChecklistView()
    let banners = KeyedViews<[String], Widget>(in: .fieldCard())
    let remarks = Widget.paragraph().styled("dim-label")
    let view = FormView(
      self,
      extras: [
        checklist.widget, Widget.line(localized("Preview")).styled("heading"), banners.widget,
        remarks,
      ])
    checklist.onChange = { [weak view] in view?.set("predicate", to: $0) }
    var known: (source: [String: String], fields: [SchemaField])?
    view.onEdit = { [self, weak view] in
      if case let source = source, known?.source != source {
        let (types, fields) = await schema()
        guard !Task.isCancelled else { return }
        known = (source, fields)
        if !types.isEmpty { view?.suggest(types, for: "record-type") }
      }
      checklist.draw(predicate: self["predicate"], fields: known?.fields ?? [])
      let preview = await preview()
      guard !Task.isCancelled else { return }
      remarks.show(preview.remarks)
      banners.show(preview.banners.enumerated().map { [$1.title, $1.body, String($0)] }) { words in
        Widget.column(
          spacing: 2,
          [Widget.line(words[0].printableLine).styled("heading"), .line(words[1].printableLine)]
        ).styled("field")
      }
    }
    view.present(over: parent)
  }
}

/// A field and its values to tick. A tick rewrites the form's predicate, which is what gets saved, and
/// typing a predicate sets the ticks.
@MainLoop
private final class ChecklistView: View {
  var onChange: @MainLoop (_ predicate: String) -> Void = { _ in }

  let widget: Widget
  private let names = Widget(gtk_string_list_get_type())
  private let choice = Widget.preferencesRow(adw_combo_row_get_type(), localized("Only Where"))
  private let ticks = KeyedViews<String, Widget>(in: .column())
  private let another = Widget.preferencesRow(adw_entry_row_get_type(), localized("Another Value"))
  private var fields: [SchemaField] = []
  private var checklist: Checklist?

  init() {
    widget = Widget.column(
      spacing: 6, [.boxedList([choice.set("model", object: names), another]), ticks.widget]
    ).shown(false)
    choice.on("notify::selected") { [weak self] in self?.chooseField() }
    another.on("entry-activated") { [weak self] in
      guard let self, let value = another.text().trimmed.nonEmpty else { return }
      another.set("text", "")
      toggle(value)
    }
  }

  func draw(predicate: String, fields: [SchemaField]) {
    // A field that has been chosen has no predicate until a value is ticked.
    if predicate != checklist?.predicate { checklist = Checklist(predicate: predicate) }
    let index = fields.firstIndex { $0.name == checklist?.field }
    if index == nil { checklist = nil }
    Widget.drawing {
      if fields != self.fields { names.setStrings([localized("Any record")] + fields.map(\.name)) }
      self.fields = fields
      widget.shown(!fields.isEmpty)
      choice.set("selected", index.map { $0 + 1 } ?? 0)
      another.shown(index != nil)
      let ticked = checklist?.ticked ?? []
      let values = ticked.union(index.map { fields[$0].values } ?? []).sorted()
      for (value, tick) in zip(values, ticks.show(values, make: makeTick)) {
        tick.set("active", ticked.contains(value))
      }
    }
  }

  private func makeTick(_ value: String) -> Widget {
    let tick = Widget(gtk_check_button_get_type()).set("child", object: .line(value.printableLine))
      .named(value)
    return tick.on("toggled") { [weak self] in self?.toggle(value) }
  }

  private func chooseField() {
    // The first choice is "Any record".
    let index = choice.number("selected") - 1
    checklist = fields.indices.contains(index) ? Checklist(field: fields[index]) : nil
    publish()
  }

  private func toggle(_ value: String) {
    checklist?.ticked.formSymmetricDifference([value])
    publish()
  }

  private func publish() {
    draw(predicate: checklist?.predicate ?? "", fields: fields)
    onChange(checklist?.predicate ?? "")
  }
}
