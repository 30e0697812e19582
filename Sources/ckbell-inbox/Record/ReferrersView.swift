import CAdwaita
import CloudKitModel
import Platform
import WindowModel

/// The records that refer to the open one, folded under their types.
@MainLoop
final class ReferrersView: View {
  let widget: Widget = .column()
  private let groups = KeyedViews<[RecordModel.Referrer], Widget>()
  private let onChoose: @MainLoop (RecordModel.Referrer) -> Void

  init(onChoose: @escaping @MainLoop (RecordModel.Referrer) -> Void) {
    self.onChoose = onChoose
    widget.append(groups.widget)
  }

  func draw(_ referrers: [RecordModel.Referrer]) {
    widget.shown(!referrers.isEmpty)
    // A group is made anew when any of its members changes.
    groups.show(referrers.grouped(by: \.type).map(\.members)) { records in
      let list = Widget.fieldCard().set("margin-top", 6)
      for record in records {
        let button = Widget.button(wrapping: record.title) { [onChoose] in
          onChoose(record)
        }
        list.append(Widget.column([button.styled("flat reference")]).styled("field"))
      }
      let label = "\(records[0].type) (\(records.count))"
      return Widget(gtk_expander_get_type()).set("label", label).named(label).set(
        "child", object: list
      ).set("expanded", records.count <= 5)
    }
  }
}
