import CloudKitModel
import Configuration
import Credentials
import Platform

/// Secrets from standard input: typed unseen on a terminal, or else read as a text file is.
@MainLoop
final class SecretInput {
  private static let limit = 64 << 10

  /// What has been read of a file or a pipe.
  private var bytes: [UInt8] = []
  private var linesTaken = 0

  /// The next line that is not blank. What follows may be another secret, or the notes that a
  /// password manager prints.
  func line(prompt: String) async throws -> String {
    if Terminal().isInteractive { return await Terminal().ask(prompt, hidingInput: true) ?? "" }
    // Whoever writes to a pipe may keep it open, so this reads no further than it must.
    while try readLine(), !hasUnreadLine {}
    defer { linesTaken += 1 }
    return try unreadLines().first ?? ""
  }

  /// All that is left, or on a terminal one line.
  func remainder(prompt: String) async throws -> String {
    if Terminal().isInteractive { return try await line(prompt: prompt) }
    while try readLine() {}
    let lines = try unreadLines()
    linesTaken += lines.count
    return lines.joined(separator: "\n")
  }

  func token(prompt: String) async throws -> String {
    try Self.parse(try await line(prompt: prompt), with: parseToken)
  }

  /// Adds the place to a refusal.
  static func parse(_ text: String, with read: (String) throws -> String) throws -> String {
    do { return try read(text) } catch { throw ValueError("Standard input: \(error)") }
  }

  /// Text that cannot be decoded yet may be UTF-16 that has been cut in the middle of a character.
  private var hasUnreadLine: Bool { (try? unreadLines().isEmpty) == false }

  /// Returns `false` at the end of the input.
  private func readLine() throws -> Bool {
    while let byte = try Descriptor.standardInput.read(atMost: 1).first {
      bytes.append(byte)
      guard bytes.count <= Self.limit else {
        throw SetupFault.secretTooLong(limit: Self.limit)
      }
      if byte == UInt8(ascii: "\n") { return true }
    }
    return false
  }

  private func unreadLines() throws -> [String] {
    let text: String
    do { text = try TextFile.decode(bytes) } catch {
      throw SetupFault.unreadableInput(error)
    }
    let lines = text.split(separator: "\n").map(String.init).filter { !$0.trimmed.isEmpty }
    return Array(lines.dropFirst(linesTaken))
  }
}
