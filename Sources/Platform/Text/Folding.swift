internal import CGLib
import CloudKitModel

/// `text` without case or accents.
package func foldedForSearch(_ text: String) -> String {
  let folded = takeString(g_utf8_casefold(text.withoutNUL, -1)) ?? text
  let decomposed = takeString(g_utf8_normalize(folded, -1, G_NORMALIZE_ALL)) ?? folded
  return decomposed.replacingScalars { $0.properties.generalCategory == .nonspacingMark ? "" : nil }
}
