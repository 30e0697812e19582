import CloudKitModel
import Platform

/// A command that is split into arguments first and filled in afterwards, so that no value can
/// add an argument.
package struct CommandTemplate: Sendable, Equatable {
  private static let shells: Set<String> = ["sh", "bash", "dash", "zsh", "ksh", "fish", "ash"]
  private static let operators: Set<String> = [
    "|", "||", "&", "&&", ";", ">", ">>", "<", "2>", "#",
  ]

  package let program: String
  package let parameters: [Template]

  /// Quotes group words, and backslashes are literal. A program's relative path starts at `directory`.
  package init(_ text: String, in directory: String) throws {
    let words = try Self.words(in: text, isCommand: true)
    guard let first = words.first?.nonEmpty,
      try Template(first).argument(.init(record: nil, variables: [:])) == first
    else {
      throw ValueError(
        "A record cannot choose the program. Name one, and put placeholders after it.")
    }
    program = first.contains("/") ? Files.absolute(first, in: directory) : first
    parameters = try words.dropFirst().map(Template.init)
    // The first word is the program, so a word's parameter has the index before its own.
    if let script = Self.indexOfShellScript(in: words), parameters[script - 1].holdsRecordText {
      throw ValueError(
        #"The shell would run a stranger's text. Pass it as an argument: sh -c 'echo "$1"' sh {field}"#
      )
    }
  }

  package func arguments(_ values: Template.Values) -> [String] {
    [program] + parameters.map { $0.argument(values) }
  }

  /// The word after a shell's `-c`, which may be one of several letters, as in `-ec`.
  private static func indexOfShellScript(in words: [String]) -> Int? {
    let fromShell = words.indices.drop { !shells.contains(Files.name(of: words[$0])) }
    let option = fromShell.dropLast().first { index in
      words[index].hasPrefix("-") && !words[index].hasPrefix("--") && words[index].contains("c")
    }
    return option.map { $0 + 1 }
  }

  /// Quotes group words. In a command, a shell's operators are refused and `~` is the home folder.
  static func words(in text: String, isCommand: Bool) throws -> [String] {
    var words: [String] = []
    var rest = text[...].drop(while: \.isWhitespace)
    while !rest.isEmpty {
      let start = rest
      var word = ""
      while let character = rest.popFirst(), !character.isWhitespace {
        guard let closer = String.quotePairs[character] else {
          word.append(character)
          continue
        }
        guard let end = rest.firstIndex(of: closer) else {
          throw ValueError("A quote is never closed. Add the \(closer).")
        }
        word += rest[..<end]
        rest = rest[end...].dropFirst()
      }
      if isCommand, operators.contains(word), start.hasPrefix(word) {
        throw ValueError(
          "No shell runs this, so \(word) would be an argument. Quote it, or write a script.")
      }
      words.append(
        isCommand && (start.first == "~" || words.isEmpty) ? Files.expandingHome(word) : word)
      rest = rest.drop(while: \.isWhitespace)
    }
    return words
  }
}
