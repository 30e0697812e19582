import CloudKitModel
import Glibc
import Platform

/// A program that a test started.
@MainLoop
package final class Program {
  private let process: Subprocess
  private let stem: String
  let name: String

  /// - Parameter stem: The path of its output's files, without `.out` and `.err`.
  init(_ process: Subprocess, name: String, stem: String) {
    self.process = process
    self.name = name
    self.stem = stem
  }

  package var id: Int32 { process.id }
  package var isRunning: Bool { process.isRunning }
  package var output: String { textSoFar(at: stem + ".out") }
  package var errors: String { textSoFar(at: stem + ".err") }
  package private(set) var status: Int32?

  /// The output as JSON Lines, without a line that the program is still writing. Any other line
  /// that is not JSON fails the test.
  package var objects: [JSON] {
    get throws {
      let mayWriteMore = isRunning
      var lines = output.split(separator: "\n", omittingEmptySubsequences: false)
      if mayWriteMore || lines.last == "" { lines.removeLast() }
      return try lines.map { line in
        do { return try JSON(parsing: String(line)) } catch {
          throw HarnessError("\(name) printed a line that is not JSON: \(line.shortened(to: 200))")
        }
      }
    }
  }

  package func send(_ signal: Int32) { if isRunning { kill(id, signal) } }

  /// Waits for the end. A signal counts as 128 plus its number.
  @discardableResult
  package func finish(within limit: Duration = .seconds(60)) async throws -> Int32 {
    let result: Int32 =
      switch try await SystemClock().withDeadline(limit, { try await self.process.wait() }) {
      case .exited(let status): status
      case .signalled(let number): 128 + number
      }
    status = result
    return result
  }

  @discardableResult
  package func stop(_ signal: Int32 = SIGTERM) async throws -> Int32 {
    send(signal)
    return try await finish()
  }

  func end() async {
    send(SIGCONT)
    await process.end(grace: .seconds(15))
  }
}

/// A file's text. A missing file fails the test.
package func text(at path: String) throws -> String {
  String(decoding: try Files.read(path), as: UTF8.self)
}

/// The text of a log that a program may not have begun yet, for a test that waits for it.
package func textSoFar(at path: String) -> String { (try? text(at: path)) ?? "" }
