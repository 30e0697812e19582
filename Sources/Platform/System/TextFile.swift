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

  /// Decodes UTF-8 or UTF-16, drops a byte-order mark, and ends every line with a line feed.
  package static func decode(_ bytes: [UInt8]) throws(PlatformError) -> String {
    let lines = try unicode(bytes).replacingScalars { $0 == "\u{FEFF}" ? "" : nil }
    guard lines.utf8.contains(UInt8(ascii: "\r")) else { return lines }
    return lines.split(omittingEmptySubsequences: false) { $0 == "\r\n" || $0 == "\r" }
      .joined(separator: "\n")
  }

  private static func unicode(_ bytes: [UInt8]) throws(PlatformError) -> String {
    if bytes.starts(with: [0xFE, 0xFF]) || bytes.starts(with: [0xFF, 0xFE]) {
      guard bytes.count.isMultiple(of: 2), let text = String(bytes: bytes, encoding: .utf16),
        !text.utf8.contains(0)
      else {
        throw PlatformError("the text is neither UTF-8 nor UTF-16. Save it as UTF-8")
      }
      return text
    }
    guard !bytes.prefix(2).contains(0) else {
      throw PlatformError("the text is not UTF-8, and has no byte-order mark. Save it as UTF-8")
    }
    if let text = String(validating: bytes, as: UTF8.self) { return text }
    let lines = bytes.split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
    let line = (lines.firstIndex { String(validating: $0, as: UTF8.self) == nil } ?? 0) + 1
    throw PlatformError("line \(line) is in an encoding other than UTF-8. Save the file as UTF-8")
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

/// Such as `64 KiB` or `1.5 MiB`.
package func byteCount(_ bytes: some BinaryInteger) -> String {
  let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")]
  guard let (size, name) = units.first(where: { bytes >= $0.0 }) else { return "\(bytes) bytes" }
  let tenths = Int64((Double(bytes) * 10 / Double(size)).rounded())
  return tenths.isMultiple(of: 10)
    ? "\(tenths / 10) \(name)" : "\(tenths / 10).\(tenths % 10) \(name)"
}
