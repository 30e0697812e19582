import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

/// Shows one toast at a time: a new one replaces the last.
@MainLoop
final class Toasts {
  private struct Shown {
    let toast: Widget
    let text: String
    let detail: String?
    let offersUndo: Bool
  }

  private let model: InboxModel
  private var overlay: Widget
  private var current: Shown?
  private var details: Prompt?

  /// - Parameters:
  ///   - overlay: Holds every other that toasts may move to.
  ///   - model: Is told when a forgetting can no longer be undone.
  init(overlay: Widget, model: InboxModel) {
    self.overlay = overlay
    self.model = model
    Actions(prefix: "toast", of: overlay).add("details") { [self] _ in
      guard let details, let window = overlay.window else { return }
      spawn { _ = await details.ask(over: window) }
    }
  }

  /// Its `detail` is what a toast has no room for.
  func show(_ text: String, detail: String? = nil, offersUndo: Bool = false) {
    if current?.offersUndo == true, !offersUndo { model.undo.settleForgetting() }
    dismiss()
    details = detail.map { .details($0, of: text) }
    let button =
      detail.map { _ in (localized("Details"), "toast.details") }
      ?? (offersUndo ? (Command.undo.title, Command.undo.action) : nil)
    let toast = overlay.addToast(text.shortened(to: 300).printableLine, button: button)
    current = Shown(toast: toast, text: text, detail: detail, offersUndo: offersUndo)
    toast.receive("dismissed") { [self, identity = toast.identity] _ in
      guard current?.toast.identity == identity else { return }
      current = nil
      // Its button's action comes after this.
      if offersUndo {
        MainLoop.post { [self] in if current == nil { model.undo.settleForgetting() } }
      }
    }
  }

  func move(to other: Widget) {
    guard other.identity != overlay.identity else { return }
    overlay = other
    if let current { show(current.text, detail: current.detail, offersUndo: current.offersUndo) }
  }

  func dismiss() {
    let toast = current?.toast
    current = nil
    toast?.dismissToast()
  }
}
