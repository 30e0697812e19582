import CloudKitModel
import Platform

/// Finds the web and e-mail addresses in running text, in one pass.
struct LinkScanner {
  struct Link {
    let range: Range<Int>
    let address: String
  }

  private static let openers: [Unicode.Scalar: Unicode.Scalar] = [")": "(", "]": "[", "}": "{"]
  /// What `icon@2x.png` and `getty@tty1.service` end in.
  private static let fileEndings: Set<String> = [
    "png", "jpg", "jpeg", "gif", "pdf", "service", "timer", "socket",
  ]

  let scalars: [Unicode.Scalar]

  func links() -> [Link] {
    var found = [Link]()
    var index = 0
    while index < scalars.count {
      let candidate: Link? =
        if startsWebAddress(at: index) {
          webAddress(from: index)
        } else if scalars[index] == "@" {
          mailAddress(around: index, notBefore: found.last?.range.upperBound ?? 0)
        } else { nil }
      if let candidate, RichText.safeLink(candidate.address) != nil { found.append(candidate) }
      index = max(index + 1, candidate?.range.upperBound ?? 0)
    }
    return found
  }

  func text(_ range: Range<Int>) -> String { String(String.UnicodeScalarView(scalars[range])) }

  private func startsWebAddress(at index: Int) -> Bool {
    guard index < scalars.count, scalars[index] == "h" || scalars[index] == "H" else {
      return false
    }
    let start = text(index..<min(index + 8, scalars.count)).lowercased().utf8
    return start.starts(with: "http://".utf8) || start.starts(with: "https://".utf8)
  }

  private func webAddress(from start: Int) -> Link {
    let isQuoted = start > 0 && scalars[start - 1] == "'"
    var end = start
    var open = [Unicode.Scalar]()
    while end < scalars.count, Self.canBeInAddress(scalars[end]) {
      let scalar = scalars[end]
      let startsNext = ",;|".unicodeScalars.contains(scalar) && startsWebAddress(at: end + 1)
      if startsNext || isQuoted && scalar == "'" { break }
      // A bracket that was not opened in the address belongs to the text around it.
      if let opener = Self.openers[scalar], open.popLast() != opener { break }
      if Self.openers.values.contains(scalar) { open.append(scalar) }
      end += 1
    }
    while ".,;:!?'*|([{–".unicodeScalars.contains(scalars[end - 1]) { end -= 1 }
    return Link(range: start..<end, address: text(start..<end))
  }

  private static func canBeInAddress(_ scalar: Unicode.Scalar) -> Bool {
    if scalar.isASCII { return scalar > " " && !"<>\"`\\\u{7F}".unicodeScalars.contains(scalar) }
    switch scalar.properties.generalCategory {
    case .uppercaseLetter, .lowercaseLetter, .titlecaseLetter, .modifierLetter, .otherLetter,
      .nonspacingMark,
      .spacingMark, .decimalNumber:
      return true
    default: return scalar == "–" || scalar == "・"
    }
  }

  private func mailAddress(around sign: Int, notBefore limit: Int) -> Link? {
    func fits(_ index: Int, orOneOf signs: String) -> Bool {
      let scalar = scalars[index]
      let isLatin =
        scalar.value < 0x250 && (scalar.properties.isAlphabetic || ("0"..."9").contains(scalar))
      return isLatin || signs.unicodeScalars.contains(scalar)
    }
    var start = sign
    var end = sign + 1
    while start > limit, fits(start - 1, orOneOf: "._+-") { start -= 1 }
    while start < sign, !fits(start, orOneOf: "") { start += 1 }
    while end < scalars.count, fits(end, orOneOf: ".-") { end += 1 }
    while end > sign + 1, !fits(end - 1, orOneOf: "") { end -= 1 }
    let labels = text(sign + 1..<end).lowercased().split(
      separator: ".", omittingEmptySubsequences: false)
    // Such as ssh://git@host.org, git@host.org:repository and @name@host.org.
    let isOtherAddress =
      start > 0 && "/@".unicodeScalars.contains(scalars[start - 1])
      || end + 1 < scalars.count && ":/".unicodeScalars.contains(scalars[end])
        && fits(end + 1, orOneOf: "/~")
    guard start < sign, !isOtherAddress, labels.count > 1, !labels.contains(""),
      let ending = labels.last,
      ending.count > 1, ending.allSatisfy(\.isLetter), !Self.fileEndings.contains(String(ending))
    else { return nil }
    return Link(range: start..<end, address: "mailto:" + text(start..<end))
  }
}

extension RichText.Span {
  /// This span, split so that each address in it is a link.
  var linkingAddresses: [Self] {
    guard link == nil,
      text.utf8.contains(where: { $0 == UInt8(ascii: ":") || $0 == UInt8(ascii: "@") })
    else {
      return text.isEmpty ? [] : [self]
    }
    let scanner = LinkScanner(scalars: Array(text.unicodeScalars))
    var spans = [Self]()
    var position = 0
    for link in scanner.links() {
      spans.append(Self(text: scanner.text(position..<link.range.lowerBound), styles: styles))
      spans.append(Self(text: scanner.text(link.range), styles: styles, link: link.address))
      position = link.range.upperBound
    }
    spans.append(Self(text: scanner.text(position..<scanner.scalars.count), styles: styles))
    return spans.filter { !$0.text.isEmpty }
  }
}
