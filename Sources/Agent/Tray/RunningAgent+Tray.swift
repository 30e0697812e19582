import AgentAPI
import CloudKitModel
import Inbox
import Platform
import Vocabulary

extension RunningAgent {
  /// Does what the user chose in the tray.
  func perform(_ command: TrayState.Command, activationToken token: String?) async throws {
    switch command {
    case .open:
      try await opener.answer(Click(id: nil, activationToken: token), in: preferences.appState)
    case .markAllRead: try await inbox.history.markRead(ItemFilter(includesRead: false))
    case .mute:
      try inbox.mutes.set(Mute(subscription: nil, end: .at(clock.now + .seconds(3600))))
    case .unmute: try inbox.mutes.lift(subscription: nil)
    case .quit: stop()
    }
  }
}
