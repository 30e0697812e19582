import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

/// Builds a form's predicate from a field, a comparison and a value, or from ticks beside the values that were seen.
///
/// The form's entry holds the predicate, and typing there sets the ticks.
@MainLoop
final class FilterView: View {
  let widget: Widget

  private let fieldNames = Widget(gtk_string_list_get_type())
  private let comparisonNames = Widget(gtk_string_list_get_type())
  private let fieldRow: Widget
  private let comparisonRow = Widget.preferencesRow(
    adw_combo_row_get_type(), localized("Comparison"))
  private let valueRow = Widget.preferencesRow(adw_entry_row_get_type(), localized("Value"))
  private let ticks = KeyedViews<[String], Widget>(in: .column())
  private let chips = ConditionChips()
  private weak var form: FormView?
  private var fields: [SchemaField] = []
  /// The predicate before the value that is being typed, whose condition is in the form already.
  private var base: Filter?
  /// What this last put into the form. Anything else there was typed.
  private var published: String?

  init() {
    fieldRow = Widget.preferencesRow(adw_combo_row_get_type(), localized("Only Where")).set(
      "model", object: fieldNames)
    comparisonRow.set("model", object: comparisonNames)
    widget = Widget.column(
      spacing: 6, [.boxedList([fieldRow, comparisonRow, valueRow]), ticks.widget, chips.widget]
    ).shown(false)
    fieldRow.on("notify::selected") { [weak self] in self?.chooseField() }
    comparisonRow.on("notify::selected") { [weak self] in self?.takeValue() }
    valueRow.on("changed") { [weak self] in self?.takeValue() }
    valueRow.on("entry-activated") { [weak self] in self?.endValue() }
    chips.onRemove = { [weak self] in self?.publish(self?.filter.removing($0)) }
  }

  func connect(to form: FormView) {
    self.form = form
    form.onDraw = { [self] in draw() }
  }

  func offer(_ all: [SchemaField]) {
    let comparable = all.filter(\.isComparable).grouped(by: \.name).map(\.members[0])
    guard comparable != fields else { return }
    fields = comparable
    let ticked = fields.firstIndex { !filter.ticked(in: $0).isEmpty }
    Widget.drawing {
      fieldNames.setStrings([localized("Choose a Field")] + fields.map(\.label))
      fieldRow.set("selected", ticked.map { $0 + 1 } ?? 0)
    }
    widget.shown(!fields.isEmpty)
    chooseField()
  }

  private var filter: Filter { Filter(form?.value(of: "predicate") ?? "") }

  private var field: SchemaField? {
    let index = fieldRow.number("selected") - 1
    return fields.indices.contains(index) ? fields[index] : nil
  }

  private var comparison: Filter.Comparison {
    field.flatMap {
      Filter.Comparison.all(for: $0).dropFirst(max(comparisonRow.number("selected"), 0)).first
    } ?? .equals
  }

  private func chooseField() {
    Widget.drawing {
      comparisonNames.setStrings(field.map(Filter.Comparison.all(for:))?.map(\.label) ?? [])
    }
    endValue()
  }

  /// Each key rewrites the condition, so a value counts without Return.
  private func takeValue() {
    guard let field, case let value = valueRow.text().trimmed, base != nil || !value.isEmpty else {
      return draw()
    }
    let start = base ?? filter
    publish(value.isEmpty ? start : start.adding(field, comparison, value), goingOnFrom: start)
  }

  private func endValue() {
    base = nil
    draw()
  }

  private func publish(_ next: Filter?, goingOnFrom start: Filter? = nil) {
    guard let next else { return }
    base = start
    published = next.text
    form?.set("predicate", to: next.text)
  }

  private func draw() {
    if form?.value(of: "predicate") != published { base = nil }
    let current = filter
    Widget.drawing {
      if base == nil { valueRow.set("text", "") }
      chips.draw(current.conditions)
      for row in [comparisonRow, valueRow] { row.shown(field?.isFlag == false) }
      guard let field, comparison == .equals else {
        ticks.show([]) { _ in .row() }
        return
      }
      let ticked = current.ticked(in: field)
      let values = ticked.union(field.choices).sorted()
      for (value, tick) in zip(
        values,
        ticks.show(values.map { [field.name, $0] }) {
          makeTick($0[1], labelled: field.label(of: $0[1]))
        })
      {
        tick.set("active", ticked.contains(value))
      }
    }
  }

  private func makeTick(_ value: String, labelled label: String) -> Widget {
    Widget(gtk_check_button_get_type()).set("child", object: .line(label.printableLine)).named(
      label
    ).on("toggled") { [weak self] in
      guard let self, let field else { return }
      publish(filter.ticking(filter.ticked(in: field).symmetricDifference([value]), in: field))
    }
  }
}
