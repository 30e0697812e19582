/// Such as `64 KiB` or `1.5 MiB`.
package func byteCount(_ bytes: some BinaryInteger) -> String {
  let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")]
  guard let (size, name) = units.first(where: { bytes >= $0.0 }) else { return "\(bytes) bytes" }
  let tenths = Int64((Double(bytes) * 10 / Double(size)).rounded())
  return tenths.isMultiple(of: 10)
    ? "\(tenths / 10) \(name)" : "\(tenths / 10)\(decimalSeparator)\(tenths % 10) \(name)"
}
