import CloudKitModel
import Harness
import Platform
import Testing

/// What a terminal gets beyond a pipe.
struct TerminalTests {
  private static let escape = "\u{1B}["

  @Test func aTerminalGetsStatesInColour() async throws {
    try await Sandbox.run(on: "dunst") { s in
      s.environment["TERM"] = "xterm"
      try await s.setUp(notes + "handler = no-such-program")
      let doctor = try await s.screen(of: "doctor")
      #expect(doctor.contains("\u{1B}[32mok\u{1B}[0m"))
      #expect(doctor.contains("\u{1B}[31mfailed\u{1B}[0m"))
      #expect(try await s.screen(of: "status").contains("\u{1B}[32mconnected\u{1B}[0m"))
      #expect(try await s.screen(of: "subscriptions").contains("\u{1B}[32msaved\u{1B}[0m"))
    }
  }

  @Test(arguments: [("NO_COLOR", "1"), ("TERM", "dumb")])
  func aTerminalThatWantsNoColourGetsNone(variable: String, value: String) async throws {
    try await Sandbox.run(on: "dunst") { s in
      s.environment["TERM"] = "xterm"
      s.environment[variable] = value
      try await s.setUpWithAnItem()
      for (command, word) in Self.reports {
        let screen = try await s.screen(of: command)
        #expect(screen.contains(word), "\(command)")
        // The spinner erases its line, which is no colour.
        #expect(!screen.replacing(Self.escape + "K", with: "").contains(Self.escape), "\(command)")
      }
    }
  }

  @Test func aPipeGetsNoColourAndNoSpinner() async throws {
    try await Sandbox.run(on: "none") { s in
      s.environment["TERM"] = "xterm"
      try await s.setUpWithAnItem()
      for (command, word) in Self.reports {
        let run = try await s.piped(command)
        #expect(run.output.contains(word), "\(command)")
        #expect(!(run.output + run.errors).contains(Self.escape), "\(command)")
      }
    }
  }

  @Test func onlyATerminalGetsHeadings() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUpWithAnItem()
      for (command, heading) in [
        "status": "ENVIRONMENT", "subscriptions": "DATABASE", "history": "RECEIVED",
        "schema": "RECORD TYPE",
      ] {
        #expect(try await s.screen(of: command).contains(heading), "\(command)")
        #expect(try await !s.screen(of: command + " --json").contains(heading), "\(command)")
        #expect(try await !s.piped(command).output.contains(heading), "\(command)")
      }
    }
  }

  @Test func onlyATerminalIsToldOfAnEmptyResult() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try s.configure()
      try await s.signIn()
      for (command, remark) in [
        "history": "Nothing is unread", "history --all": "No item was found",
        "schema": "No record has been seen", "record query Note": "No Note in the private database",
        "uninstall": "Nothing was installed",
      ] {
        #expect(try await s.screen(of: command).contains(remark), "\(command)")
        #expect(try await s.piped(command).output == "", "\(command)")
      }
      #expect(try await s.screen(of: "history --json") == "")
    }
  }

  @Test(arguments: ["record get a", "record save Note n=1", "record query Note", "subscriptions"])
  func aTerminalIsToldOfALongWait(command: String) async throws {
    try await Sandbox.run { s in
      try await s.serve("--fault", "hang-api")
      try s.configure()
      try await s.signIn()
      let terminal = try s.start(s.onTerminal(command))
      try await until("the spinner") { terminal.output.contains("Asking the server") }
    }
  }

  /// Commands that style their output, each with a word of it.
  private static let reports = [
    "doctor": "ok", "status": "connected", "subscriptions": "saved", "history": "notes",
    "record query Note --zone Zone": "title",
  ]
}

extension Sandbox {
  fileprivate func setUpWithAnItem() async throws {
    try await setUp(notes)
    try await save(["a"])
    try await history(count: 1)
  }

  fileprivate func onTerminal(_ command: String) -> [String] {
    ["script", "-qefc", "exec '\(binary)' \(command)", "/dev/null"]
  }

  /// All that a terminal is sent.
  fileprivate func screen(of command: String) async throws -> String {
    try await attempt(onTerminal(command)).output
  }

  fileprivate func piped(_ command: String) async throws -> Program {
    try await attempt([binary] + command.split(separator: " ").map(String.init))
  }
}
