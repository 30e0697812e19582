import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

extension SubscriptionForm {
  /// The form, with the filter control and a preview of its latest matches.
  func present(over parent: Widget) {
    let filter = FilterView()
    let banners = KeyedViews<[String], Widget>(in: .fieldCard())
    let remarks = Widget.paragraph().styled("dim-label")
    let view = FormView(
      self,
      extras: [
        filter.widget, Widget.line(localized("Preview")).styled("heading"), banners.widget,
        remarks,
      ])
    filter.connect(to: view)
    var known: [String: String]?
    view.onEdit = { [self, weak view] in
      if case let source = source, known != source {
        let (types, fields) = await schema()
        guard !Task.isCancelled else { return }
        known = source
        filter.offer(fields)
        if !types.isEmpty { view?.suggest(types, for: "record-type") }
      }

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
