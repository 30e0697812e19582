import CloudKitClient
import CloudKitModel
import Platform

/// The server's time, which it tells to the second only.
package struct ServerTime {
  let second: Timestamp
  /// The local time if that is within the server's second, and otherwise that second's end.
  package let estimate: Timestamp

  @MainLoop
  package init(of container: Container, clock: any Timekeeper) {
    second = container.serverTime ?? clock.now
    let end = second + .seconds(1)
    estimate = (second..<end).contains(clock.now) ? clock.now : end
  }
}
