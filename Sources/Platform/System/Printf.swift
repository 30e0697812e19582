internal import CGLib

/// The flags, width and precision of one `printf` conversion. Numbers get a point in any locale.
package struct PrintfOptions: Sendable {
  private let text: String

  package init(decimals: Int) { text = ".\(min(max(decimals, 0), 99))" }

  /// - Parameter text: Such as `+08.2`. A width or a precision has two digits at most.
  package init?(_ text: some StringProtocol) {
    let sizes = text.drop { "-+#0".contains($0) }.split(
      separator: ".", omittingEmptySubsequences: false)
    let areSizes = sizes.allSatisfy { $0.count <= 2 && $0.allSatisfy { $0.isASCII && $0.isNumber } }
    guard text.count <= 10, sizes.count <= 2, areSizes else { return nil }
    self.text = String(text)
  }

  /// `nil` if `conversion` is not one for fractions.
  package func format(_ number: Double, as conversion: Character) -> String? {
    guard "fFeEgG".contains(conversion) else { return nil }
    var buffer = [CChar](repeating: 0, count: 512)
    g_ascii_formatd(&buffer, gint(buffer.count), "%\(text)\(conversion)", number)
    return String(decoding: buffer.prefix { $0 != 0 }.map(UInt8.init(bitPattern:)), as: UTF8.self)
  }

  /// `nil` if `conversion` is not one for whole numbers.
  package func format(whole number: Int64, as conversion: Character) -> String? {
    guard "dxXo".contains(conversion) else { return nil }
    return withVaList([number]) { takeString(g_strdup_vprintf("%\(text)ll\(conversion)", $0)) }
  }
}
