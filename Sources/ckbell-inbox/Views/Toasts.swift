import CloudKitModel
import Platform
import WindowModel

/// Shows one toast at a time: a new one replaces the last.
@MainLoop
final class Toasts {
  private let overlay: Widget
  private var current: Widget?

  init(overlay: Widget) { self.overlay = overlay }

  func show(_ text: String, button: (label: String, action: String)? = nil) {
    dismiss()
    let toast = overlay.addToast(text.shortened(to: 300).printableLine, button: button)
    toast.on("dismissed") { [self, identity = toast.identity] in
      if current?.identity == identity { current = nil }
    }
    current = toast
  }

  func dismiss() { current?.dismissToast() }

  /// Starts `body`, and tells the user if it fails.
  @discardableResult
  func attempt(_ body: @escaping @MainLoop () async throws -> Void) -> Task<Void, Never> {
    spawn { [self] in
      do {
        try await body()
      } catch is CancellationError {
        // Something newer has taken its place.
      } catch let error as BusError where error.meansNoAgent {
        show("ckbell is not running")
      } catch {
        show("\(error)")
      }
    }
  }
}
