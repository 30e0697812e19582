import CloudKitModel
import Configuration
import Desktop
import Harness
import Inbox
import Platform

/// A desktop that times its banners out, stalls and restarts, and notes what the user got to see.
@MainLoop
final class FakeScreen: BannerBackend {
  enum Kind: CaseIterable {
    /// Reports each closing, and pops up the replacement of a banner that is gone.
    case dunst
    /// Does not report a timeout, and leaves the replacement of a banner that is gone unseen. So
    /// what must pop up is a new banner.
    case plasma
    /// Reports no closing, and a replacement either pops up or takes the popup away.
    case gnome
  }

  struct Call {
    let time: Timestamp
    let key: String
    let banner: Banner
    let appearance: Appearance
    let poppedUp: Bool
    let wasSeen: Bool
  }

  var onEvent: (BannerEvent) -> Void = { _ in }
  var isStalled = false { didSet { unstalled.ring() } }
  private(set) var isRunning = true
  private(set) var calls: [Call] = []
  /// The banners that are on screen.
  private(set) var visible: [BannerHandle: (banner: Banner, timeout: Registration)] = [:]

  private let kind: Kind
  private let clock: ManualClock
  private let unstalled = Wakeup()
  private var run = 0

  init(_ kind: Kind = .dunst, clock: ManualClock) {
    self.kind = kind
    self.clock = clock
  }

  var poppedTitles: [String] { calls.filter(\.poppedUp).map(\.banner.title) }

  func restart(staysAway: Bool = false) {
    for entry in visible.values { entry.timeout.cancel() }
    visible = [:]
    run = run + 1
    isRunning = !staysAway
    onEvent(.screenChanged)
  }

  func dismissAll() {
    for handle in visible.keys.sorted(by: { $0.text < $1.text }) {
      remove(handle, isReported: kind != .gnome)
    }
  }

  func connect() async throws -> ScreenAbilities? {
    let deadline = clock.uptime + .seconds(25)
    while isStalled {
      guard clock.uptime < deadline else { throw DeadlineError(limit: .seconds(25)) }
      await unstalled.wait(atMost: deadline - clock.uptime, on: clock)
      try Task.checkCancellation()
    }
    return isRunning
      ? ScreenAbilities(redrawsInPlace: kind != .gnome, rearmsUnseen: kind == .plasma) : nil
  }

  func show(_ banner: Banner, key: String, replacing old: BannerHandle?, as appearance: Appearance)
    -> BannerHandle
  {
    let isSentAnew = kind == .plasma && appearance == .popUp
    if isSentAnew, let old { close(key: key, handle: old) }
    let handle =
      old.flatMap { isSentAnew || fate(of: $0) == .gone ? nil : $0 }
      ?? BannerHandle("\(run) \(calls.count)")
    let wasVisible = visible[handle] != nil
    let popsUp =
      switch kind {
      case .dunst: !wasVisible
      case .plasma: appearance == .popUp
      case .gnome: appearance != .inPlace
      }
    let isSeen = popsUp || wasVisible && kind != .gnome
    visible.removeValue(forKey: handle)?.timeout.cancel()
    if isSeen {
      visible[handle] = (
        banner,
        clock.schedule(after: .seconds(5)) { self.remove(handle, isReported: self.kind == .dunst) }
      )
    }
    calls.append(
      Call(
        time: clock.now, key: key, banner: banner, appearance: appearance, poppedUp: popsUp,
        wasSeen: isSeen))
    return handle
  }

  func close(key: String, handle: BannerHandle) {
    visible.removeValue(forKey: handle)?.timeout.cancel()
  }

  func fate(of handle: BannerHandle) -> BannerFate {
    handle.text.hasPrefix("\(run) ") ? .boundToSender : .gone
  }

  func play(_ sound: Sound) {}

  private func remove(_ handle: BannerHandle, isReported: Bool) {
    visible.removeValue(forKey: handle)?.timeout.cancel()
    if isReported { onEvent(.closed(handle)) }
  }
}
