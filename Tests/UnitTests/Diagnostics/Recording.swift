import CloudKitClient
import CloudKitModel
import Diagnostics
import Harness
import Platform

/// A log with a HAR file, and traffic that the test makes up.
@MainLoop
struct Recording {
  let log: EventLog
  let path: String

  nonisolated static func run(
    hiding level: Mask.Level = .contents,
    _ body: @escaping @MainLoop (Recording) async throws -> Void
  ) async throws {
    try await Sandbox.run { s in
      let recording = Recording(
        log: EventLog(writesToTerminal: false), path: s.root + "/traffic.har")
      recording.log.archive = try HARFile(
        path: recording.path, version: "1", hiding: level, log: recording.log, clock: ManualClock())
      try await EventLog.$current.withValue(recording.log) { try await body(recording) }
    }
  }

  func exchange(_ request: HTTPRequest, _ response: HTTPResponse) async throws {
    let transport = RecordingTransport(DirectTransport { _ in response }, account: "test")
    do {
      _ = try await transport.send(request, limit: Container.replyLimit)
    } catch is SizeLimitError {
      await MainLoop.settled()
    }
  }

  /// Answers a lookup with `response`.
  func receive(_ response: HTTPResponse) async throws {
    guard let url = WebAddress("http://127.0.0.1/records/lookup") else {
      throw HarnessError("no address")
    }
    try await exchange(HTTPRequest(for: .api("records/lookup"), "POST", url), response)
  }

  func text() throws -> String {
    log.archive?.save()
    return String(decoding: try Files.read(path, atMost: 64 << 20), as: UTF8.self)
  }

  func entries() throws -> [JSON] { try JSON(parsing: text())["log"]["entries"].elements }

  var lines: [String] { log.events(hiding: .secrets).map(\.line) }
}
