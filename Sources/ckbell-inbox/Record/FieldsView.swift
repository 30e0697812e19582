import CAdwaita
import Platform
import Rendering
import WindowModel

/// The open record's fields, in the parts that its layout has. The pane places the parts.
@MainLoop
final class FieldsView {
  private typealias Part = KeyedViews<FieldView.Key, FieldView>

  /// More fields than this in one part wait for a click, since laying them out takes a moment.
  private static let firstCount = 60

  /// Beside the heading.
  var titlePencil: Widget { pencil.widget }
  var titleEditor: Widget { title.widget }
  let main: Widget
  let details: Widget

  private let model: InboxModel
  private let title = Part()
  private let pencil = KeyedViews<Int, Widget>(in: .row())
  private let texts = Part()
  private let values = Part(in: .fieldCard())
  private let others = Part(in: .fieldCard())
  private let facts = KeyedViews<[String], Widget>(in: .fieldCard())
  private let empty = KeyedViews<String, Widget>(in: .flow())
  private let showAll = Widget(gtk_button_get_type())
  private var showsAll = false
  private var record: String?

  init(model: InboxModel) {
    self.model = model
    main = .column(spacing: 12, [texts.widget, values.widget, showAll, empty.widget])
    details = .expander(localized("Details"), .column(spacing: 12, [others.widget, facts.widget]))
    showAll.on("clicked") { [self] in
      showsAll = true
      model.views.onChange()
    }
    details.on("notify::expanded") { model.views.onChange() }
  }

  func draw(_ content: RecordContent?) {
    if record != model.record.id { showsAll = false }
    record = model.record.id
    let edited = model.editors.editedFields
    let all = content?.fields ?? []
    let added = edited.filter { name in !all.contains { $0.name == name } }.map {
      RecordContent.Field(adding: $0)
    }
    let isEditingDetail = content?.details.contains { edited.contains($0.name) } == true
    if isEditingDetail { details.set("expanded", true) }
    let headings = draw([content?.titleField].compactMap(\.self), in: title, .title, edited: edited)
    title.widget.shown(content?.titleField.map { edited.contains($0.name) } == true)
    pencil.show(headings.map(\.edit.identity)) { _ in headings[0].edit }
    draw((content?.texts ?? []) + added, in: texts, .text, edited: edited)
    draw(content?.values ?? [], in: values, .short, edited: edited)
    draw(details.flag("expanded") ? content?.details ?? [] : [], in: others, .short, edited: edited)
    facts.show((content?.facts ?? []).map { [$0.name, $0.text] }) {
      .field($0[0], Widget.paragraph($0[1]).set("selectable", true))
    }
    let unfilled = (content?.emptyFields ?? []).filter { !edited.contains($0) }
    empty.show(Array(unfilled.prefix(showsAll ? .max : Self.firstCount)), make: makeButton)
    let counts =
      content.map { [$0.texts.count, $0.values.count, $0.details.count, unfilled.count] } ?? []
    showAll.show(
      !showsAll && counts.contains { $0 > Self.firstCount }
        ? localized("Show All {count} Field", plural: "Show All {count} Fields", count: all.count)
        : "")
    main.shown(content != nil)
    details.shown(content?.facts.isEmpty == false)
  }

  @discardableResult
  private func draw(
    _ fields: [RecordContent.Field], in part: Part, _ style: FieldView.Style, edited: [String]
  ) -> [FieldView] {
    let shown = fields.enumerated().filter {
      showsAll || $0 < Self.firstCount || edited.contains($1.name)
    }.map(\.element)
    let views = part.show(shown.map { FieldView.Key(record: record, field: $0.name) }) {
      FieldView($0.field, style, model: model)
    }
    for (field, view) in zip(shown, views) {
      view.draw(
        field,
        draft: edited.contains(field.name) ? model.offers.target?.draft(.field(field.name)) : nil)
    }
    return views
  }

  private func makeButton(filling name: String) -> Widget {
    Widget.button(shortening: "+ " + name.fieldLabel) { [model] in model.editors.edit(name) }
      .named(localized("Edit {field}", ["field": name])).set("tooltip-text", name).styled(
        "flat unfilled"
      ).flowing()
  }

  func focusEditor(of name: String, _ draft: Drafts.Key) {
    for part in [title, texts, values, others] {
      part[FieldView.Key(record: record, field: name)]?.focusEditor(draft)
    }
  }
}
