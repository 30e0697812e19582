internal import CGLib
import CloudKitModel

/// `text` as it would be typed in a hurry: without case, optional accents, or typographic quotes and dashes.
package func foldedForSearch(_ text: String) -> String {
  let text = text.withoutNUL
  guard !text.utf8.allSatisfy({ $0 < 0x80 }) else {
    return takeString(g_ascii_strdown(text, -1)) ?? text
  }
  let compatible = normalized(withPlainPrimes(text), G_NORMALIZE_ALL)
  let folded = normalized(
    takeString(g_utf8_casefold(compatible, -1)) ?? compatible, G_NORMALIZE_ALL)
  var base: Unicode.Scalar = " "
  let plain = folded.replacingScalars { scalar in
    guard !scalar.isASCII else {
      base = scalar
      return nil
    }
    if scalar.properties.isDefaultIgnorableCodePoint { return "" }
    if scalar.properties.generalCategory == .nonspacingMark {
      return isOptional(mark: scalar, on: base) ? "" : nil
    }
    base = scalar
    return plainForm(of: scalar)
  }
  // Composed again, so that a letter without its mark is not the start of the letter with it.
  return normalized(plain, G_NORMALIZE_DEFAULT_COMPOSE)
}

/// GLib composes in quadratic time, so it gets the text in pieces that end where a word does, if one does soon.
private func normalized(_ text: String, _ mode: GNormalizeMode) -> String {
  var result = ""
  var piece = ""
  var length = 0
  func flush() {
    result += takeString(g_utf8_normalize(piece, -1, mode)) ?? piece
    piece = ""
    length = 0
  }
  for scalar in text.unicodeScalars {
    if length > 256, scalar.isASCII || length > 2048 { flush() }
    piece.unicodeScalars.append(scalar)
    length += 1
  }
  flush()
  return result
}

/// Replaces the signs that normalising would take apart.
private func withPlainPrimes(_ text: String) -> String {
  text.replacingScalars { $0 == "´" ? "'" : $0 == "″" ? "\"" : nil }
}

/// Whether writers leave this mark out. In Japanese, Thai and India's scripts, a mark makes another word.
private func isOptional(mark: Unicode.Scalar, on base: Unicode.Scalar) -> Bool {
  switch g_unichar_get_script(base.value) {
  case G_UNICODE_SCRIPT_LATIN, G_UNICODE_SCRIPT_GREEK, G_UNICODE_SCRIPT_ARABIC,
    G_UNICODE_SCRIPT_HEBREW,
    G_UNICODE_SCRIPT_SYRIAC:
    true
  case G_UNICODE_SCRIPT_CYRILLIC:
    // The dots of ё, and stress on a vowel. The letters й, ї, ў, ѓ and ќ are others than those under their marks.
    mark == "\u{308}"
      ? base == "е" : ["\u{300}", "\u{301}"].contains(mark) && base != "г" && base != "к"
  default: false
  }
}

private func plainForm(of scalar: Unicode.Scalar) -> String? {
  switch scalar {
  case "‘", "’", "‚", "‛", "ʼ", "ʻ", "′", "‹", "›": return "'"
  case "“", "”", "„", "‟", "«", "»": return "\""
  case "−": return "-"
  case "⁄": return "/"
  case "ـ": return ""
  // Letters with no separate accent. GLib's transliteration lacks some, and writes ø as oe.
  case "æ": return "ae"
  case "œ": return "oe"
  case "þ": return "th"
  case "đ", "ð", "ɗ", "ɖ": return "d"
  case "ə", "ɛ": return "e"
  case "ħ": return "h"
  case "ı", "ɨ": return "i"
  case "ł": return "l"
  case "ŋ": return "n"
  case "ø", "ɔ": return "o"
  case "ŧ": return "t"
  default: break
  }
  if scalar.properties.generalCategory == .dashPunctuation { return "-" }
  if let digit = scalar.properties.numericValue, scalar.properties.generalCategory == .decimalNumber
  {
    return String(Int(digit))
  }
  return nil
}
