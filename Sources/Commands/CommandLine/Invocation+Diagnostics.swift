import Agent
import AgentAPI
import CloudKitModel
import Configuration
import Diagnostics
import Packaging
import Platform

extension Option {
  static let verbose = Option("verbose", "Print each request and decision on standard error")
  /// For the commands that call a server.
  static let recording = [
    Option("har", "FILE", "Record the traffic as HAR, with secrets and contents masked"),
    Option("har-contents", "Leave the records' contents in that file"),
  ]
}

extension Invocation {
  /// Runs `body` under `--verbose` and `--har`.
  func observing(_ body: @MainLoop () async throws -> Void) async throws {
    let log = EventLog.current
    log.isVerbose = has("verbose")
    if let path = self["har"] {
      do {
        log.archive = try HARFile(
          path: Files.absolute(path), version: version,
          hiding: has("har-contents") ? .secrets : .contents, log: log)
      } catch {
        throw ValueError("--har: \(error). Name a file that you can write.")
      }
    } else if has("har-contents") {
      throw ValueError("--har-contents needs --har FILE.")
    }
    let relay =
      log.isVerbose && command.worksThroughAgent
      ? await AgentLogRelay(of: runningAgent(), to: console) : nil
    var failure: (any Error)?
    do { try await body() } catch { failure = error }
    await relay?.finish()
    // The last replies are noted once their readers have let go of them.
    await MainLoop.settled()
    log.archive?.save()
    if let failure { throw failure }
  }
}

/// Prints what the agent logs while it works for this command.
@MainLoop
private final class AgentLogRelay {
  private let agent: AgentClient
  private let console: any Console
  private var cursor: String
  private var following: Task<Void, Never>?

  init?(of agent: AgentClient?, to console: any Console) async {
    guard let agent,
      let start = try? await agent.log(LogQuery())
    else { return nil }
    self.agent = agent
    self.console = console
    cursor = start.cursor
    following = spawn { [self] in while await printNext(waiting: true) {} }
  }

  func finish() async {
    following?.cancel()
    await following?.value
    _ = await printNext(waiting: false)
  }

  /// An agent that has gone is the command's own failure to report.
  private func printNext(waiting: Bool) async -> Bool {
    guard let page = try? await agent.log(LogQuery(after: cursor, waits: waiting)) else {
      return false
    }
    for event in page.events { console.printError(event.line) }
    cursor = page.cursor
    return true
  }
}
