import Platform
import Vocabulary

/// How the parts of the model reach whatever draws them.
@MainLoop
package final class ViewLink {
  /// What only a view can do.
  package enum Effect: Sendable, Equatable {
    /// `detail` is too long for a toast, and waits behind its button.
    case toast(String, detail: String? = nil, offersUndo: Bool = false)
    case focus(Pane)
    case focusDraft(Drafts.Key)
    case copy(String)
  }

  package var onChange: () -> Void = {}
  package var onEffect: (Effect) -> Void = { _ in }
  package var confirm: @MainLoop (Prompt) async -> Bool = { _ in false }
  /// Lets a program that an action starts take the focus.
  package var makeActivationToken: () -> String? = { nil }

  /// Starts `body`, and tells the user if it fails.
  @discardableResult
  func attempt(_ body: @escaping @MainLoop () async throws -> Void) -> Task<Void, Never> {
    spawn { [self] in
      do { try await body() } catch { tell(of: error) }
    }
  }

  func tell(of error: any Error) {
    if error is CancellationError { return }
    let sentence = AgentError(error).sentence
    onEffect(.toast(sentence, detail: sentence.count > 30 ? sentence : nil))
  }
}
