import CloudKitModel
import Configuration
import Platform

/// Secrets from standard input: typed unseen on a terminal, or else read as a text file is.
@MainLoop
final class SecretInput {
  /// The lines of a file or a pipe that have not been taken; `nil` until it is read.
  private var unread: [String]?

  /// The next line that is not blank. What follows may be another secret, or the notes that a
  /// password manager prints.
  func line(prompt: String) async throws -> String {
    if Terminal.isInteractive { return await Terminal.ask(prompt, hidingInput: true) ?? "" }
    let lines = try unreadLines()
    unread = Array(lines.dropFirst())
    return lines.first ?? ""
  }

  /// All that is left, or on a terminal one line.
  func remainder(prompt: String) async throws -> String {
    if Terminal.isInteractive { return try await line(prompt: prompt) }
    defer { unread = [] }
    return try unreadLines().joined(separator: "\n")
  }

  func token(prompt: String) async throws -> String {
    try Self.parse(try await line(prompt: prompt), with: parseToken)
  }

  /// Adds the place to a refusal.
  static func parse(_ text: String, with read: (String) throws -> String) throws -> String {
    do { return try read(text) } catch { throw ValueError("Standard input: \(error)") }
  }

  private func unreadLines() throws -> [String] {
    if let unread { return unread }
    let text = try TextFile.read(.standardInput, limit: 64 << 10, what: "a secret")
    return text.split(separator: "\n").map(String.init).filter { !$0.trimmed.isEmpty }
  }
}
