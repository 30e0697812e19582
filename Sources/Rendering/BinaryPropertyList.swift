import CloudKitModel
import Platform

/// Reads a stranger's binary property list. Unlike Foundation's decoder, it bounds the work that
/// shared and circular references cause, and it gives an archive's links.
struct BinaryPropertyList {
  static let signature: [UInt8] = Array("bplist00".utf8)
  /// A link is given as an object with this one member, as in XML.
  static let linkKey: String = "CF$UID"
  private static let trailerSize = 32
  private static let depthLimit = 16
  /// Apple counts seconds from 2001.
  private static let epoch = 978_307_200.0

  private struct Damage: Error {}

  private let bytes: [UInt8]
  private var (offsetSize, referenceSize, table) = (0, 0, 0)
  private var budget: Int

  private init(_ bytes: [UInt8]) {
    self.bytes = bytes
    budget = bytes.count * 16
  }

  /// `nil` if the list is damaged, or far larger unfolded than it is in `bytes`.
  static func read(_ bytes: [UInt8]) -> JSON? {
    var list = BinaryPropertyList(bytes)
    return try? list.root()
  }

  private mutating func root() throws -> JSON {
    let trailer = bytes.count - Self.trailerSize
    offsetSize = try count(at: trailer + 6, size: 1)
    referenceSize = try count(at: trailer + 7, size: 1)
    table = try count(at: trailer + 24, size: 8)
    return try object(count(at: trailer + 16, size: 8), depth: 0)
  }

  private func slice(at start: Int, size: Int) throws -> ArraySlice<UInt8> {
    guard start >= 0, start + size <= bytes.count else { throw Damage() }
    return bytes[start..<start + size]
  }

  private func bits(at start: Int, size: Int) throws -> UInt64 {
    guard (1...16).contains(size) else { throw Damage() }
    return try slice(at: start, size: size).reduce(0) { $0 << 8 | UInt64($1) }
  }

  /// A size, an offset or an index, none of which can exceed the list's own size.
  private func count(at start: Int, size: Int) throws -> Int {
    let value = try bits(at: start, size: size)
    guard value <= bytes.count else { throw Damage() }
    return Int(value)
  }

  private mutating func object(_ index: Int, depth: Int) throws -> JSON {
    budget -= 1
    guard depth < Self.depthLimit, budget > 0 else { throw Damage() }
    let start = try count(at: table + index * offsetSize, size: offsetSize) + 1
    let marker = Int(try bits(at: start - 1, size: 1))
    switch marker {
    case 0x00: return .null
    case 0x08, 0x09: return .bool(marker == 0x09)
    case 0x10...0x14:
      return .integer(Int64(bitPattern: try bits(at: start, size: 1 << (marker & 0xF))))
    case 0x22: return .number(Double(Float(bitPattern: UInt32(try bits(at: start, size: 4)))))
    case 0x23: return .number(Double(bitPattern: try bits(at: start, size: 8)))
    case 0x33:
      let seconds = Double(bitPattern: try bits(at: start, size: 8)) + Self.epoch
      guard let milliseconds = Int64(exactly: (seconds * 1000).rounded()) else { throw Damage() }
      return .string(FieldValue.timestamp(Timestamp(milliseconds: milliseconds)).readableText)
    case 0x80...0x87: return [Self.linkKey: try count(at: start, size: (marker & 0xF) + 1)]
    default:
      guard marker & 0xF == 0xF else {
        return try sequence(kind: marker >> 4, at: start, length: marker & 0xF, depth: depth)
      }
      let size = 1 << Int(try bits(at: start, size: 1) & 0xF)
      return try sequence(
        kind: marker >> 4, at: start + 1 + size, length: count(at: start + 1, size: size),
        depth: depth)
    }
  }

  private mutating func sequence(kind: Int, at start: Int, length: Int, depth: Int) throws -> JSON {
    func members(_ range: Range<Int>) throws -> [JSON] {
      try range.map {
        try object(count(at: start + $0 * referenceSize, size: referenceSize), depth: depth + 1)
      }
    }
    budget -= length
    switch kind {
    case 0x4: return .string(byteCount(try slice(at: start, size: length).count))
    case 0x5: return .string(String(decoding: try slice(at: start, size: length), as: UTF8.self))
    case 0x6:
      let units = try (0..<length).map { UInt16(try bits(at: start + $0 * 2, size: 2)) }
      return .string(String(decoding: units, as: UTF16.self))
    case 0xA, 0xC: return .array(try members(0..<length))
    case 0xD:
      let keys = try members(0..<length).map { $0.scalarText ?? "" }
      return .object(Dictionary(zip(keys, try members(length..<length * 2))) { $1 })
    default: throw Damage()
    }
  }
}
