import CloudKitModel
import Configuration
import Platform

/// Runs the `ckbell` beside the window, so that an edit goes through the command line's own code.
@MainLoop
package struct CommandRunner {
  package struct Output: Sendable {
    package let text: String
    /// The lines of standard output that are JSON, as they are with the flag `json`.
    package let objects: [JSON]
    /// The warnings among what it said on standard error.
    package let warnings: [String]
  }

  package struct Finding: Sendable {
    package let isFine: Bool
    package let text: String
    package let remedy: String
  }

  /// What a command said as it failed.
  private struct Failure: Error, CustomStringConvertible {
    let description: String
  }

  private static var program: String {
    let beside = Files.parent(of: Host.executable) + "/ckbell"
    return Files.exists(beside) ? beside : "ckbell"
  }

  private static var running: [ObjectIdentifier: Subprocess] = [:]

  package let configuration: String

  package init(configuration: String) { self.configuration = configuration }

  /// `nil` while there is no file, or it has a mistake.
  package var settings: Settings? { try? Settings(contentsOf: configuration) }

  package var isSetUp: Bool { INIDocument.isSetUp(at: configuration) }

  /// A section's keys, as the file has them.
  package func keys(ofSection kind: SectionKind, _ name: String) throws -> [String: String] {
    let entries = try INIDocument(contentsOf: configuration).section(kind, name)?.entries ?? []
    return Dictionary(entries.map { ($0.key, $0.value.unquoted) }) { $1 }
  }

  /// Empty text removes the key.
  package func set(agentKey key: String, to text: String) throws {
    try ConfigurationEditor(path: configuration).applying([.init(.agent, "", [key: text])]).save()
  }

  private static var autostartEntries: [String] {
    Host.configDirectories.map { "\($0)/autostart/\(Locations.applicationID).desktop" }
  }

  package var startsAtLogin: Bool {
    Self.autostartEntries.first(where: Files.exists).flatMap(Applications.isEnabled(entryAt:))
      ?? false
  }

  /// A hidden entry of the user's also overrides one that came with a package.
  package func setStartsAtLogin(_ starts: Bool) async throws {
    guard !starts else {
      _ = try await run("install")
      return
    }
    let entry = "[Desktop Entry]\nType=Application\nName=ckbell\nExec=true\nHidden=true\n"
    try Files.write(Array(entry.utf8), to: Self.autostartEntries[0], permissions: 0o644)
  }

  /// The doctor's, those that need attention first.
  package func findings() async throws -> [Finding] {
    let all = try await run("doctor", flags: ["json"], mayFail: true).objects.map {
      Finding(
        isFine: $0["result"].string == "ok",
        text: [$0["account"], $0["check"], $0["detail"]].compactMap(\.string).joined(
          separator: ": "),
        remedy: $0["remedy"].string ?? "")
    }
    return all.filter { !$0.isFine } + all.filter(\.isFine)
  }

  /// Ends the commands that are under way, such as a sign-in that waits for the browser.
  package static func endAll() async {
    for process in running.values { await process.end() }
  }

  /// Throws what the command said if it fails. Cancelling ends it.
  ///
  /// A `secret` goes to standard input, which keeps it out of the process list. The `file` gets the output, once that
  /// is whole.
  @discardableResult
  package func run(
    _ command: String, _ operand: String? = nil, operands: [String] = [], flags: [String] = [],
    options: [String: String] = [:], secret: String = "", mayFail: Bool = false,
    savingTo file: String? = nil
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
    if let all = ([operand].compactMap(\.self) + operands).nonEmpty { arguments += ["--"] + all }
    let output = file.map { $0 + ".part" } ?? folder + "/out"
    defer { try? Files.remove(output) }
    let process = try Subprocess(
      arguments, input: folder + "/in", output: output, errors: folder + "/err")
    // The demo has a window of its own.
    if command != "demo" { Self.running[ObjectIdentifier(process)] = process }
    defer { Self.running[ObjectIdentifier(process)] = nil }
    try Files.remove(folder + "/in")
    let outcome: Subprocess.Outcome
    do {
      outcome = try await process.wait()
    } catch {
      await process.end()
      throw error
    }
    let remarks = try lines(in: folder + "/err").map { $0.after(prefix: "ckbell: ") ?? $0 }
    guard outcome == .exited(0) || mayFail else {
      let reason = remarks.joined(separator: "\n").shortened(to: 1000)
      throw Failure(description: reason.nonEmpty ?? "ckbell \(command) \(outcome)")
    }
    if let file { try Files.move(output, to: file) }
    let printed = file == nil ? try lines(in: output) : []
    return Output(
      text: printed.joined(separator: "\n"), objects: printed.compactMap { try? JSON(parsing: $0) },
      warnings: remarks.compactMap { $0.after(prefix: "warning: ")?.shortened(to: 300) })
  }

  private func lines(in path: String) throws -> [String] {
    String(decoding: try Files.read(path), as: UTF8.self).split(separator: "\n").map(String.init)
  }
}
