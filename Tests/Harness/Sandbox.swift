import CloudKitModel
import Platform

/// The checkout.
package let repository: String = Files.absolute("../../..", in: #filePath)

/// A home, an environment and processes that share nothing with the user's own.
@MainLoop
package final class Sandbox {
  package let root: String
  package var binary: String =
    Host.variable("CKBELL_BINARY").map(Files.followingLinks) ?? Files.parent(of: Host.executable)
    + "/ckbell"
  package var environment: [String: String]
  var programs: [Program] = []
  var cleanups: [() -> Void] = []
  package internal(set) var spy: BusSpy?
  package var server: WebAddress?
  /// The latest `ckbell serve`.
  package internal(set) var serverProgram: Program?

  private init() throws {
    root = try Files.makeTemporaryDirectory(prefix: "ckbell-test")
    environment = [
      "PATH": "\(root)/bin:/usr/bin:/bin", "HOME": root, "LANG": "C.UTF-8", "TZ": "UTC",
      "TMPDIR": root, "CKBELL_VIEWER": "browser",
      "GSETTINGS_BACKEND": "memory", "DBUS_SYSTEM_BUS_ADDRESS": "unix:path=\(root)/no-system-bus",
    ]
    if Host.variable("CKBELL_SANITIZED") != nil {
      // GLib keeps no frame pointers, and a suppression needs the frames below it.
      // GTK allocates too often for that, so the window has options of its own, found by its name.
      environment["ASAN_OPTIONS"] =
        "fast_unwind_on_malloc=0:malloc_context_size=12:include_if_exists=\(repository)/Tests/Fixtures/%b.asan"
      // A GL driver that has been unloaded leaves a leak that no suppression can name.
      environment["G_SLICE"] = "always-malloc"
      environment["GDK_DEBUG"] = "gl-disable"
      environment["LSAN_OPTIONS"] =
        "print_suppressions=0:suppressions=\(repository)/Tests/Fixtures/leaks.txt"
    }
  }

  /// Runs `body` in a new sandbox, on `desktop` if one is named, and takes it down again. The desktop
  /// `none` is a session bus with no screen.
  package nonisolated static func run(
    on desktop: String? = nil, seed: @escaping @MainLoop (Sandbox) async throws -> Void = { _ in },
    _ body: @escaping @MainLoop (Sandbox) async throws -> Void
  ) async throws {
    try await onLoop {
      let sandbox = try Sandbox()
      var failure: (any Error)?
      do {
        try await seed(sandbox)
        if let desktop { try await sandbox.startDesktop(desktop) }
        try await body(sandbox)
      } catch {
        failure = error
      }
      let titles = failure == nil ? [] : sandbox.spy?.banners.suffix(10).map(\.title) ?? []
      for program in sandbox.programs.reversed() { await program.end() }
      for cleanup in sandbox.cleanups { cleanup() }
      let logs = sandbox.programs.filter { !$0.errors.isEmpty }.map {
        "--- \($0.name)\n\($0.errors)"
      }
      let complaints = logs.filter { log in
        log.contains(sandbox.binary)
          && ["Sanitizer", "CRITICAL", "Fatal error"].contains { log.contains($0) }
      }
      try Files.remove(sandbox.root)
      if let failure {
        let lastLogs = logs.distinct.suffix(6).map { $0.suffix(1500) }.joined(separator: "\n")
        throw HarnessError("\(failure)\n--- the last banners: \(titles)\n\(lastLogs)")
      }
      if let complaint = complaints.first { throw HarnessError(complaint.shortened(to: 6000)) }
    }
  }

  package var home: String { environment["HOME"] ?? root }
  package var configurationPath: String { home + "/.config/ckbell/config.ini" }
  package var state: String { home + "/.local/state/ckbell" }

  /// Starts a program, which ends with the sandbox or with this process.
  @discardableResult
  package func start(_ arguments: [String], input: [UInt8] = [], inputPath: String? = nil) throws
    -> Program
  {
    let stem = "\(root)/program-\(programs.count)"
    try Files.write(input, to: stem + ".in")
    let process = try Subprocess(
      ["setpriv", "--pdeathsig", "TERM", "env", "-i"] + environment.map { "\($0)=\($1)" }
        + arguments,
      input: inputPath ?? stem + ".in", output: stem + ".out", errors: stem + ".err")
    let program = Program(process, name: arguments.prefix(8).joined(separator: " "), stem: stem)
    programs.append(program)
    return program
  }

  /// Runs a program to its end, whatever its status.
  @discardableResult
  package func attempt(
    _ arguments: [String], input: String = "", within limit: Duration = .seconds(60)
  ) async throws -> Program {
    let program = try start(arguments, input: Array(input.utf8))
    try await program.finish(within: limit)
    return program
  }

  /// Runs a program, which must succeed.
  @discardableResult
  package func execute(
    _ arguments: [String], input: String = "", within limit: Duration = .seconds(60)
  ) async throws -> Program {
    let program = try await attempt(arguments, input: input, within: limit)
    guard program.status == 0 else {
      throw HarnessError("\(program.name) failed: \(program.errors)\(program.output)")
    }
    return program
  }

  @discardableResult
  package func ckbell(_ arguments: String..., input: String = "") async throws -> Program {
    try await execute([binary] + arguments, input: input)
  }

  /// Runs ckbell where it may fail.
  package func tryCkbell(_ arguments: String..., input: String = "") async throws -> Program {
    try await attempt([binary] + arguments, input: input)
  }

  /// Returns the file's path. A relative one starts at the sandbox's root.
  @discardableResult
  package func write(_ content: String, to path: String, permissions: Int = 0o600) throws -> String
  {
    let path = Files.absolute(path, in: root)
    try Files.write(Array(content.utf8), to: path, permissions: permissions)
    return path
  }

  /// Puts a shell script on the sandbox's `PATH`.
  @discardableResult
  package func script(_ name: String, _ body: String) throws -> String {
    try write("#!/bin/sh\n\(body)\n", to: "bin/" + name, permissions: 0o755)
  }

  /// From now on ckbell runs in a mount namespace, where `file` covers the system's `original`.
  package func runCkbell(with file: String, inPlaceOf original: String) throws {
    binary = try script(
      "ckbell-with-" + Files.name(of: file),
      #"""
      [ "$(id -u)" = 0 ] || user="--map-current-user --keep-caps"
      exec unshare $user --mount sh -c 'mount --bind "\#(file)" "\#(original)" && exec "$0" "$@"' "\#(binary)" "$@"
      """#)
  }

  /// A port that was free a moment ago.
  package func freePort() throws -> Int {
    let server = try HTTPServer(port: 0) { _ in HTTPResponse() }
    defer { server.stop() }
    return server.address.port
  }
}
