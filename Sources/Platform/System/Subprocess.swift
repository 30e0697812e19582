internal import CGLib
import Glibc

/// A program started from an argument list, with no shell, in a session of its own. It inherits
/// no descriptor beyond standard output and error, and it outlives this process.
@MainLoop
package final class Subprocess {
  package enum Outcome: Equatable, CustomStringConvertible {
    case exited(Int32)
    case signalled(Int32)

    package var description: String {
      switch self {
      case .exited(let status): "exited with status \(status)"
      case .signalled(let number): "was ended by signal \(number)"
      }
    }
  }

  /// What the service manager and the bus tell this process about itself, and it tells its libraries.
  static let privateVariables = [
    "NOTIFY_SOCKET", "LISTEN_FDS", "LISTEN_PID", "DBUS_STARTER_ADDRESS", "DBUS_STARTER_BUS_TYPE",
    "DESKTOP_AUTOSTART_ID", "DESKTOP_STARTUP_ID", "XDG_ACTIVATION_TOKEN",
    HTTPClient.protocolVariable, HTTPClient.priorityVariable, SnapEnvironment.libnotifySwitch,
  ]

  private let process: Object
  private let program: String
  package let id: Int32

  /// - Parameters:
  ///   - input: A file to read standard input from.
  ///   - output: A file for standard output; inherited when `nil`. So is `errors`.
  package init(
    _ arguments: [String], environment: [String: String] = [:], input: String = "/dev/null",
    output: String? = nil, errors: String? = nil
  ) throws {
    let isMerged = output != nil && output == errors
    let launcher = Object(
      taking: g_subprocess_launcher_new(isMerged ? shim_merge_errors : .init(rawValue: 0)))
    shim_detach_children(launcher.opaque)
    for name in Self.privateVariables { g_subprocess_launcher_unsetenv(launcher.opaque, name) }
    for (name, value) in environment {
      g_subprocess_launcher_setenv(launcher.opaque, name, value.withoutNUL, 1)
    }
    g_subprocess_launcher_set_stdin_file_path(launcher.opaque, input)
    if let output { g_subprocess_launcher_set_stdout_file_path(launcher.opaque, output) }
    if let errors, !isMerged { g_subprocess_launcher_set_stderr_file_path(launcher.opaque, errors) }
    let vector = makeVector(arguments)
    defer { g_strfreev(vector) }
    let child = try checked { g_subprocess_launcher_spawnv(launcher.opaque, constant(vector), $0) }
    guard let child else { throw PlatformError("there is no program to start") }
    process = Object(taking: child)
    program = Files.name(of: arguments.first ?? "")
    id = g_subprocess_get_identifier(child).flatMap { Int32(String(cString: $0)) } ?? 0
  }

  package var isRunning: Bool { g_subprocess_get_identifier(process.opaque) != nil }

  /// Under systemd, takes the program out of this process's unit.
  package func moveToScope() {
    if id > 0 { ServiceManager.moveToScope(id, application: program) }
  }

  /// Cancelling the wait leaves the program running.
  package func wait() async throws -> Outcome {
    let process = process
    _ = try await perform(
      { g_subprocess_wait_async(process.opaque, $0, $1, $2) },
      finish: { g_subprocess_wait_finish(process.opaque, $0, $1) })
    return g_subprocess_get_if_exited(process.opaque) != 0
      ? .exited(g_subprocess_get_exit_status(process.opaque))
      : .signalled(g_subprocess_get_term_sig(process.opaque))
  }

  /// Asks the program and whatever it started to end, and kills them if `grace` does not suffice.
  package func end(grace: Duration = .seconds(2)) async {
    guard isRunning, id > 0 else { return }
    kill(-id, SIGTERM)
    await spawn {
      _ = try? await SystemClock().withDeadline(grace) { try await self.wait() }
      kill(-self.id, SIGKILL)
      _ = try? await self.wait()
    }.value
  }
}
