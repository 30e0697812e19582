import AgentAPI
import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

/// The records that refer to the open one, as a thread for each type.
@MainLoop
final class ReferrersView: View {
  /// So many are laid out at a time.
  private static let step = 50

  let widget: Widget

  private let groups = KeyedViews<RecordThread, Widget>()
  private let hint = Widget.paragraph(
    localized("Related records show here once their type has been browsed or subscribed to.")
  )
  .styled("caption dim-label")
  private let model: InboxModel
  private let onAdd: @MainLoop (Relation) -> Void

  init(model: InboxModel, onAdd: @escaping @MainLoop (Relation) -> Void) {
    self.model = model
    self.onAdd = onAdd
    widget = .column([groups.widget, hint])
  }

  func draw() {
    let threads = model.record.threads
    hint.shown(model.record.mayLackReferrers)
    widget.shown(!threads.isEmpty || model.record.mayLackReferrers)
    // A group is made anew when any of its members changes.
    groups.show(threads) { thread in
      let list = Widget.fieldCard().shown(!thread.members.isEmpty)
      append(thread.members[...], to: list)
      let add = thread.relation.map { relation in
        Widget.button(icon: "list-add-symbolic", localized("New {type}", ["type": thread.type])) {
          [onAdd] in onAdd(relation)
        }.styled("flat")
      }
      let heading = Widget.line("\(thread.type.fieldLabel) (\(thread.members.count))").styled(
        "heading"
      )
      .widening()
      return .column(spacing: 2, [.row([heading, add].compactMap(\.self)), list])
    }
  }

  private func append(_ records: ArraySlice<Referrer>, to list: Widget) {
    for record in records.prefix(Self.step) {
      let notes = [record.text, record.byline].filter { !$0.isEmpty }.map {
        Widget.paragraph($0).styled("caption dim-label")
      }
      let button = Widget(gtk_button_get_type()).set(
        "child", object: .column(spacing: 2, [.paragraph(record.title)] + notes))
      list.append(
        button.named(record.title).styled("flat field thread").on("clicked") { [model] in
          model.record.show(referrer: record)
        })
    }
    guard records.count > Self.step else { return }
    let more = Widget(gtk_button_get_type()).set("label", localized("Show More")).styled(
      "flat field")
    more.on("clicked") { [weak self, identity = more.identity] in
      guard let self,
        let list = groups.widget.children.flatMap(\.children).first(where: {
          $0.children.last?.identity == identity
        })
      else { return }
      list.children.last?.shown(false)
      append(records.dropFirst(Self.step), to: list)
    }
    list.append(more)
  }
}
