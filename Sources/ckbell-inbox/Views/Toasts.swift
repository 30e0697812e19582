import CloudKitModel
import Platform
import Rendering
import WindowModel

/// Shows one toast at a time: a new one replaces the last.
@MainLoop
final class Toasts {
  private let overlay: Widget
  private let model: InboxModel
  private var current: (toast: Widget, offersUndo: Bool)?
  private var details: Prompt?

  init(overlay: Widget, model: InboxModel) {
    self.overlay = overlay
    self.model = model
    Actions(prefix: "toast", of: overlay).add("details") { [self] _ in
      guard let details, let window = overlay.window else { return }
      spawn { _ = await details.ask(over: window) }
    }
  }

  /// - Parameter detail: What a toast has no room for.
  func show(_ text: String, detail: String? = nil, offersUndo: Bool = false) {
    if current?.offersUndo == true, !offersUndo { model.endUndo() }
    dismiss()
    details = detail.map { .details($0, of: text) }
    let button =
      offersUndo
      ? (Command.undo.title, Command.undo.action)
      : detail.map { _ in (localized("Details"), "toast.details") }
    let toast = overlay.addToast(text.shortened(to: 300).printableLine, button: button)
    current = (toast, offersUndo)
    toast.receive("dismissed") { [self, identity = toast.identity] _ in
      guard current?.toast.identity == identity else { return }
      current = nil
      // Its button's action comes after this.
      if offersUndo { MainLoop.post { [self] in if current == nil { model.endUndo() } } }
    }
  }

  func keepClear(ofReplyBox isShown: Bool) { overlay.styled("above-reply", isShown) }

  func dismiss() {
    let toast = current?.toast
    current = nil
    toast?.dismissToast()
  }
}
