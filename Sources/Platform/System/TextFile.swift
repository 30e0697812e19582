import CloudKitModel
import FoundationEssentials

/// Text as editors on any system save it.
package enum TextFile {
  /// Reads at most `limit` bytes. `what` names the content, for the refusal of a larger file.
  package static func read(_ file: Descriptor, limit: Int, what: String) throws -> String {
    let bytes = try file.read(limit: limit, what: what)
    do { return try decode(bytes) } catch { throw PlatformError("\(file.name): \(error)") }
  }

  package static func read(_ path: String, limit: Int, what: String) throws -> String {
    try read(Descriptor(reading: path), limit: limit, what: what)
  }

  /// Decodes UTF-8, or UTF-16 with a byte-order mark. It drops every such mark, and ends every line with a line feed.
  package static func decode(_ bytes: [UInt8]) throws -> String {
    let lines = try unicode(bytes).replacingScalars { $0 == "\u{FEFF}" ? "" : nil }
    guard lines.utf8.contains(UInt8(ascii: "\r")) else { return lines }
    return lines.split(omittingEmptySubsequences: false) { $0 == "\r\n" || $0 == "\r" }
      .joined(separator: "\n")
  }

  private static func unicode(_ bytes: [UInt8]) throws -> String {
    let isMarkedUTF16 = bytes.starts(with: [0xFE, 0xFF]) || bytes.starts(with: [0xFF, 0xFE])
    if let text = String(bytes: bytes, encoding: isMarkedUTF16 ? .utf16 : .utf8),
      !text.utf8.contains(0)
    {
      return text
    }
    let lines = bytes.split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
    let index = lines.firstIndex { $0.contains(0) || String(validating: $0, as: UTF8.self) == nil }
    throw PlatformError(
      "line \((index ?? 0) + 1) is in an encoding other than UTF-8. Save the file as UTF-8")
  }
}

extension Descriptor {
  /// Reads to the end. `what` names the content, for the refusal of more than `limit` bytes.
  package func read(limit: Int, what: String) throws -> [UInt8] {
    let bytes = try read(atMost: limit + 1)
    guard bytes.count <= limit else {
      throw PlatformError("\(name): \(what) passes the limit of \(byteCount(limit))")
    }
    return bytes
  }
}
