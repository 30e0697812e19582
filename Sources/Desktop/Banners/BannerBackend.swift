import Configuration
import Inbox
import Platform

/// Puts banners on a screen, which may come late, stall or restart. A banner is named by ckbell's
/// own key, and whatever else a desktop needs to find it again is inside its handle.
@MainLoop
package protocol BannerBackend: AnyObject {

  /// Returns once the screen has shown that it answers; `nil` when there is none.
  ///
  /// A banner sent to a stalled daemon would time out, be sent again, and appear twice when the
  /// daemon wakes. This can time out without harm.
  func connect() async throws -> ScreenAbilities?

  /// Shows a banner, in place of `old` if that is still there.
  func show(_ banner: Banner, key: String, replacing old: BannerHandle?, as appearance: Appearance)
    async throws -> BannerHandle

  /// Does not wait for the screen.
  func close(key: String, handle: BannerHandle)

  /// As of the last ``connect()``.
  func fate(of handle: BannerHandle) -> BannerFate

  func play(_ sound: Sound)
}

package enum BannerEvent {
  /// A daemon has appeared or gone.
  case screenChanged
  case chose(BannerAction, on: BannerHandle, activationToken: String?)
  /// Some desktops never report this.
  case closed(BannerHandle)
}

/// How a banner is to come onto the screen.
package enum Appearance: Sendable {
  /// So that it is seen, whatever has become of the one that it replaces.
  case popUp
  /// Without asking for attention.
  case inPlace
  /// As an earlier run of the agent showed it, so that its clicks reach this one.
  case rearmed
}

package enum BannerFate: Sendable {
  /// Its clicks start the agent if need be.
  case outlivesAgent
  /// Its clicks reach only the process that sent it.
  case boundToSender
  /// It has gone with its daemon.
  case gone
}

/// What the planner must know about a desktop.
package struct ScreenAbilities: Sendable, Equatable {
  /// Whether a banner that is showing can be replaced without popping up again.
  package var redrawsInPlace: Bool
  /// Whether replacing a banner that has timed out leaves it off the screen.
  package var rearmsUnseen: Bool

  package init(redrawsInPlace: Bool = true, rearmsUnseen: Bool = false) {
    self.redrawsInPlace = redrawsInPlace
    self.rearmsUnseen = rearmsUnseen
  }
}
