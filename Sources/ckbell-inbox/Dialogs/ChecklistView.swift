import CloudKitModel
import Platform
import WindowModel

/// A field and its values to tick. A tick rewrites the form's predicate, which is what gets saved,
/// and typing a predicate sets the ticks.
@MainLoop
final class ChecklistView {
  private let form: Form
  private var fields: [SchemaField] = []
  private var checklist: Checklist?
  /// Set while this class changes a widget, which GTK reports as if the user had.
  private var isUpdating = false

  init(form: Form) {
    self.form = form
    form["field"].on("notify::selected") { [weak self] in self?.fieldChosen() }
    form["predicate"].on("changed") { [weak self] in self?.readPredicate() }
    form["another"].on("activate") { [weak self] in self?.addValue() }
    offer([])
  }

  func offer(_ fields: [SchemaField]) {
    self.fields = fields
    updating { form["fields"].setStrings(["Any record"] + fields.map(\.name)) }
    form["field"].set("visible", !fields.isEmpty)
    readPredicate()
  }

  private func readPredicate() {
    guard !isUpdating else { return }
    checklist = Checklist(predicate: form["predicate"].text())
    let index = fields.firstIndex { $0.name == checklist?.field }
    if index == nil { checklist = nil }
    updating { form["field"].set("selected", index.map { $0 + 1 } ?? 0) }
    drawValues()
  }

  private func fieldChosen() {
    guard !isUpdating else { return }
    // The first choice is "Any record".
    let index = form["field"].selected - 1
    checklist = fields.indices.contains(index) ? Checklist(field: fields[index]) : nil
    writePredicate()
    drawValues()
  }

  private func addValue() {
    guard let value = form["another"].text().trimmed.nonEmpty else { return }
    form["another"].set("text", "")
    set(value, isTicked: true)
    drawValues()
  }

  private func set(_ value: String, isTicked: Bool) {
    if isTicked { checklist?.ticked.insert(value) } else { checklist?.ticked.remove(value) }
    writePredicate()
  }

  private func writePredicate() {
    updating { form["predicate"].set("text", checklist?.predicate ?? "") }
  }

  private func drawValues() {
    form["valuesGroup"].set("visible", checklist != nil)
    guard let checklist else { return }
    let seen = fields.first { $0.name == checklist.field }?.values ?? []
    form["values"].setListRows(
      checklist.ticked.union(seen).sorted().map { value in
        let layout = Layout(PackageResources.tick_ui)
        var isTicked = checklist.ticked.contains(value)
        layout["label"].show(value.printableLine)
        layout["tick"].setSpokenName(value)
        layout["tick"].set("active", isTicked)
        layout["tick"].on("toggled") { [weak self] in
          isTicked.toggle()
          self?.set(value, isTicked: isTicked)
        }
        return layout["row"]
      })
  }

  private func updating(_ body: () -> Void) {
    isUpdating = true
    body()
    isUpdating = false
  }
}
