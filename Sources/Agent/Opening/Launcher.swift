import Configuration
import Desktop
import Inbox
import Platform

/// Opens addresses and pages in the user's applications.
@MainLoop
struct Launcher {
  let cache: RecordCache
  let clock: any Timekeeper
  var launch: @MainLoop (_ url: String, _ environment: [String: String]) async throws -> Void =
    Applications.open

  func open(_ url: String, activationToken token: String?) async throws {
    try await clock.launching {
      try await launch(url, HandlerInput.environment(activationToken: token))
    }
  }

  func open(_ template: Template, with input: HandlerInput) async throws {
    try await clock.launching {
      try await launch(template.url(input.values), input.environment)
    }
  }

  /// Returns the page's address.
  @discardableResult
  func open(
    _ page: HTML, named name: String, for item: (any Subject)?, activationToken token: String?
  )
    async throws -> String
  {
    let url = Files.url(
      of: try cache.write(Array(page.markup.utf8), named: name + ".html", for: item))
    try await open(url, activationToken: token)
    return url
  }
}

/// An application that has not failed by now is taken to have opened. Some launchers never return.
let launchPatience = Duration.seconds(2)

extension Timekeeper {
  /// Waits for a launch to fail, but not for long. The launch goes on after the wait has ended.
  func launching(_ body: @escaping @MainLoop () async throws -> Void) async throws {
    var failure: (any Error)?
    let finished = Wakeup()
    spawn {
      do { try await body() } catch { failure = error }
      finished.ring()
    }
    await finished.wait(atMost: launchPatience, on: self)
    if let failure { throw failure }
  }
}
