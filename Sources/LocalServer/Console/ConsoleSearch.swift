import CloudKitModel
import Platform

/// The words in a console page's filter. All must occur, in any case and with any accents.
struct ConsoleSearch {
  let text: String
  private let words: [Substring]

  init(_ text: String?) {
    self.text = text?.trimmed ?? ""
    words = foldedForSearch(self.text).split(whereSeparator: \.isWhitespace)
  }

  var isEmpty: Bool { words.isEmpty }

  func matches(_ texts: @autoclosure () -> [String]) -> Bool {
    guard !isEmpty else { return true }
    let folded = foldedForSearch(texts().joined(separator: " "))
    return words.allSatisfy { folded.contains($0) }
  }
}
