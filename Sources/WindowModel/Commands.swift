import CloudKitModel
import Configuration
import Platform

/// Runs the `ckbell` beside the window, so that an edit goes through the command line's own code.
@MainLoop
package struct Commands {
  package struct Output: Sendable {
    /// The lines of standard output that are JSON, as they are with the flag `json`.
    package let objects: [JSON]
    /// The warnings among what it said on standard error.
    package let warnings: [String]
  }

  private static var program: String {
    let beside = Files.parent(of: Host.executable) + "/ckbell"
    return Files.exists(beside) ? beside : "ckbell"
  }

  package let configuration: String

  package init(configuration: String) { self.configuration = configuration }

  /// `nil` while there is no file, or it has a mistake.
  package var settings: Settings? { try? Settings(contentsOf: configuration) }

  /// Whether there is an account. A file with a mistake counts, so that the mistake gets reported.
  package var isSetUp: Bool {
    guard let settings else { return Files.exists(configuration) }
    return !settings.accounts.isEmpty
  }

  /// A section's keys, as the file has them.
  package func keys(ofSection kind: String, _ name: String) throws -> [String: String] {
    let entries = try INIDocument(contentsOf: configuration).section(kind, name)?.entries ?? []
    return Dictionary(entries.map { ($0.key, $0.value.unquoted) }) { $1 }
  }

  /// Empty text removes the key.
  package func setQuietHours(_ text: String) throws {
    // Checked first, so that a mistake is not reported at a line of a file that was never saved.
    if !text.isEmpty { _ = try QuietHours(parsing: text) }
    let document = try INIDocument(contentsOf: configuration).setting(
      [("quiet-hours", text)], in: "agent", "")
    _ = try Settings(document)
    try document.save()
  }

  /// Throws what the command said if it fails. Cancelling ends it.
  ///
  /// - Parameter secret: Goes to standard input, which keeps it out of the process list.
  @discardableResult
  package func run(
    _ command: String, _ operand: String? = nil, flags: [String] = [],
    options: [String: String] = [:], secret: String = ""
  ) async throws -> Output {
    let folder = try Files.makeTemporaryDirectory(prefix: "ckbell-inbox")
    defer { try? Files.remove(folder) }
    try Files.write(Array(secret.utf8), to: folder + "/in")
    var arguments = [Self.program, command]
    if configuration != Locations.standard.configuration {
      arguments.append("--config=" + configuration)
    }
    arguments += flags.map { "--" + $0 }
    arguments += options.sorted { $0.key < $1.key }.map { "--\($0.key)=\($0.value)" }
    if let operand { arguments += ["--", operand] }
    let process = try Subprocess(
      arguments, input: folder + "/in", output: folder + "/out", errors: folder + "/err")
    try Files.remove(folder + "/in")
    let outcome: Subprocess.Outcome
    do {
      outcome = try await process.wait()
    } catch {
      await process.end()
      throw error
    }
    let remarks = try lines(in: folder + "/err").map { $0.after(prefix: "ckbell: ") ?? $0 }
    guard outcome == .exited(0) else {
      let reason = remarks.joined(separator: "\n").shortened(to: 1000)
      throw PlatformError(reason.nonEmpty ?? "ckbell \(command) \(outcome)")
    }
    return Output(
      objects: try lines(in: folder + "/out").compactMap { try? JSON(parsing: $0) },
      warnings: remarks.compactMap { $0.after(prefix: "warning: ")?.shortened(to: 300) })
  }

  private func lines(in path: String) throws -> [String] {
    String(decoding: try Files.read(path), as: UTF8.self).split(separator: "\n").map(String.init)
  }
}
