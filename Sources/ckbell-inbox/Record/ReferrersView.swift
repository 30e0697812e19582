import CAdwaita
import CloudKitModel
import Platform
import WindowModel

/// The records that refer to the open one, folded under their types.
@MainLoop
final class ReferrersView: View {
  let widget: Widget = .column()
  private let groups = KeyedViews<[String], Widget>()
  private let onChoose: @MainLoop (Record) -> Void

  init(onChoose: @escaping @MainLoop (Record) -> Void) {
    self.onChoose = onChoose
    widget.append(groups.widget)
  }

  func draw(_ referrers: [(type: String, records: [Record])]) {
    widget.shown(!referrers.isEmpty)
    // A group is made anew when any of its versions changes.
    let keys = referrers.map { group in
      [group.type] + group.records.map { $0.name + ($0.changeTag ?? "") }
    }
    groups.show(keys) { key in
      let records = referrers.first { $0.type == key[0] }?.records ?? []
      let list = Widget.fieldCard().set("margin-top", 6)
      for record in records {
        let button = Widget.button(wrapping: RecordContent.title(of: record)) { [onChoose] in
          onChoose(record)
        }
        list.append(Widget.column([button.styled("flat reference")]).styled("field"))
      }
      let label = "\(key[0]) (\(records.count))"
      return Widget(gtk_expander_get_type()).set("label", label).named(label).set(
        "child", object: list
      ).set("expanded", records.count <= 5)
    }
  }
}
