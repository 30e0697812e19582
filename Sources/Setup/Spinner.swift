import Platform

/// Runs `body`, with a spinner on a terminal once it has taken a moment.
@MainLoop
package func waiting<Value>(_ what: String, _ body: @MainLoop () async throws -> Value)
  async rethrows
  -> Value
{
  var isShown = false
  let spinner = spawn {
    await SystemClock().sleep(for: .milliseconds(400))
    for frame in 0... {
      guard !Task.isCancelled else { return }
      isShown = true
      Terminal().showTransient("\(Array("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")[frame % 10]) \(what)")
      await SystemClock().sleep(for: .milliseconds(100))
    }
  }
  defer {
    spinner.cancel()
    if isShown { Terminal().showTransient("") }
  }
  return try await body()
}
