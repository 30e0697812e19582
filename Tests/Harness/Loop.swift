import Platform

private let loop: Void = MainLoop.runInBackground()

/// Runs `body` on the main loop, as the product's own tasks run.
package func onLoop<Value: Sendable>(_ body: @escaping @MainLoop () async throws -> Value)
  async throws -> Value
{
  _ = loop
  return try await spawn { () -> Result<Value, any Error> in
    do { return .success(try await body()) } catch { return .failure(error) }
  }.value.get()
}

package struct HarnessError: Error, CustomStringConvertible {
  package let description: String

  package init(_ description: String) { self.description = description }
}

/// Waits until `probe` has a value. The limit only turns a hang into a failure.
@MainLoop @discardableResult
package func eventually<Value>(
  _ what: String, within limit: Duration = .seconds(40),
  _ probe: @MainLoop () async throws -> Value?
) async throws -> Value {
  guard Value.self != Bool.self else {
    throw HarnessError("false would end the wait for \(what). Use until")
  }
  let clock = SystemClock()
  let start = clock.uptime
  while true {
    if let value = try await probe() { return value }
    guard clock.uptime - start < limit else { throw HarnessError("gave up waiting for \(what)") }
    await clock.sleep(
      for: min(max((clock.uptime - start) / 10, .milliseconds(2)), .milliseconds(100)))
  }
}

@MainLoop
package func until(
  _ what: String, within limit: Duration = .seconds(40), _ holds: @MainLoop () async throws -> Bool
) async throws {
  try await eventually(what, within: limit) { try await holds() ? () : nil }
}

/// SplitMix64, so that a seed names one run on any machine.
package struct SeededGenerator: RandomNumberGenerator, Sendable {
  private var state: UInt64

  package init(seed: UInt64) { state = seed }

  package mutating func next() -> UInt64 {
    state &+= 0x9E37_79B9_7F4A_7C15
    let mixed = (state ^ state >> 30) &* 0xBF58_476D_1CE4_E5B9
    let again = (mixed ^ mixed >> 27) &* 0x94D0_49BB_1331_11EB
    return again ^ again >> 31
  }

  package mutating func pick<Choice>(_ choices: [Choice]) -> Choice {
    choices[Int.random(in: choices.indices, using: &self)]
  }
}
