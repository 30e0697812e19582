import Desktop
import Inbox
import Platform

/// Turns the notification daemon's numbers back into the banners that they stand for.
@MainLoop
final class BannerEvents {
  private let context: AgentContext
  private let opener: Opener
  /// xfce reports the closing before the click.
  private var lastClosed: PostedBanner?

  init(context: AgentContext, opener: Opener) {
    self.context = context
    self.opener = opener
  }

  func closed(number: UInt32, daemon: String) throws {
    guard let banner = try context.inbox.banner(number: number, daemon: daemon) else { return }
    lastClosed = banner
    try context.inbox.forget(banner)
  }

  func chose(_ action: BannerAction, number: UInt32, daemon: String, activationToken: String?)
    throws
  {
    if let command = context.notices.command(number: number, daemon: daemon) {
      _ = try Subprocess(
        command, environment: Handover.environment(activationToken: activationToken))
    }
    let closed = lastClosed.flatMap { $0.number == number && $0.daemon == daemon ? $0 : nil }
    guard let banner = try context.inbox.banner(number: number, daemon: daemon) ?? closed else {
      return
    }
    let click = Click(id: banner.target, action: action, activationToken: activationToken)
    // The opener has told the user of any failure.
    spawn { [self] in try? await opener.answer(click, in: context.appState) }
  }
}
