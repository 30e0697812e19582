internal import CGLib
import Glibc

/// Bytes that sort as the text does in the user's locale, with `2.9` before `2.10`.
package func collationKey(of text: String) -> [UInt8] {
  let folded = g_utf8_casefold(String(decoding: text.utf8.filter { $0 != 0 }, as: UTF8.self), -1)
  defer { g_free(folded) }
  guard let key = g_utf8_collate_key_for_filename(folded, -1) else { return [] }
  defer { g_free(key) }
  return Array(UnsafeRawBufferPointer(start: key, count: strlen(key)))
}

/// What the user's locale writes before a fraction. The process's own stays a full stop, as every parser needs.
package let decimalSeparator: String = {
  guard let locale = newlocale(1 << LC_NUMERIC, "", nil) else { return "." }
  defer { freelocale(locale) }
  return nl_langinfo_l(nl_item(RADIXCHAR), locale).map { String(cString: $0) } ?? "."
}()
