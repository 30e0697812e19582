import Platform

/// An application that has not failed by now is taken to have opened. Some launchers never return.
let launchPatience = Duration.seconds(2)

extension Timekeeper {
  /// Waits for a launch to fail, but not for long. The launch goes on after the wait has ended.
  func launching(_ body: @escaping @MainLoop () async throws -> Void) async throws {
    var failure: (any Error)?
    let finished = Alarm()
    spawn {
      do { try await body() } catch { failure = error }
      finished.ring()
    }
    await finished.wait(atMost: launchPatience, on: self)
    if let failure { throw failure }
  }
}
