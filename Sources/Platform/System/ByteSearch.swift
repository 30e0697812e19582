internal import CGLib

extension [UInt8] {
  /// Looks as far as the first NUL.
  package func contains(bytesOf text: String) -> Bool {
    withUnsafeBytes { bytes in
      bytes.bindMemory(to: CChar.self).baseAddress.flatMap { g_strstr_len($0, count, text) } != nil
    }
  }
}
