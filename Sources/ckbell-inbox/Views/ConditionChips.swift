import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

/// The conditions of a filter, each as a button that takes it away.
@MainLoop
final class ConditionChips: View {
  var onRemove: @MainLoop (_ condition: String) -> Void = { _ in }
  var widget: Widget { chips.widget }

  private let chips = KeyedViews<String, Widget>(in: .flow())

  func draw(_ conditions: [String]) {
    chips.show(conditions) { condition in
      let words = Filter.label(of: condition).shortened(to: 200).printableLine
      let content = Widget.row(
        spacing: 6, [Widget.line(words).set("max-width-chars", 26), .icon("window-close-symbolic")])
      return Widget(gtk_button_get_type()).set("child", object: content).styled("chip")
        .named(localized("Remove {name}", ["name": words])).set(
          "tooltip-text", condition.shortened(to: 500)
        )
        .on("clicked") { [weak self] in self?.onRemove(condition) }.flowing()
    }
  }
}
