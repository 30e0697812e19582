import FoundationEssentials

extension Sequence<UInt8> {
  package var hexadecimal: String {
    map { ($0 < 16 ? "0" : "") + String($0, radix: 16) }.joined()
  }

  package var base64: String { Data(self).base64EncodedString() }
}

extension [UInt8] {
  package init?(base64 text: String) {
    guard let data = Data(base64Encoded: text) else { return nil }
    self.init(data)
  }

  /// Bytes from the system's secure generator.
  package static func random(count: Int) -> [UInt8] {
    stride(from: 0, to: count, by: 8).flatMap { start in
      let word = UInt64.random(in: 0 ... .max)
      return (0..<Swift.min(8, count - start)).map { UInt8(truncatingIfNeeded: word >> ($0 * 8)) }
    }
  }
}
