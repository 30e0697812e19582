import CloudKitModel
import Platform

/// A command that is split into arguments first and filled in afterwards, so that no value can
/// add an argument.
package struct CommandTemplate: Sendable, Equatable {

  private static let operators: Set<String> = [
    "|", "||", "&", "&&", ";", ">", ">>", "<", "2>", "#",
  ]

  package let program: String
  package let parameters: [Template]
  /// How many of the parameters a program may take for options.
  private let optionCount: Int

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
    var optionCount = parameters.firstIndex { $0.literal == "--" } ?? parameters.count
    var scriptName: Int?
    for (index, word) in words.enumerated() where index != scriptName {
      guard let interpreter = Interpreter.named(word) else { continue }
      let scripts = interpreter.scripts(in: words[(index + 1)...])
      if try scripts.contains(where: { try Template(words[$0]).holdsRecordText }) {
        throw ScriptRefusal(program: Files.name(of: word), safeSpelling: interpreter.safeSpelling)
      }
      // After a shell's `-c` and its script come the script's own name, and its arguments.
      let isInline = scripts.contains { words[$0].first == "-" && words[$0].contains("c") }
      if interpreter.isShell, isInline, let script = scripts.last {
        scriptName = script + 1
        optionCount = min(optionCount, script)
      }
    }
    self.optionCount = optionCount
  }

  /// The same for any two that run the same.
  package var outline: String { ([program] + parameters.map { $0.outline { $0 } }).json.serialized }

  package func arguments(_ values: Template.Values) throws(OptionRefusal) -> [String] {
    let arguments = parameters.map { $0.argument(values) }
    for (template, argument) in zip(parameters, arguments).prefix(optionCount)
    where Self.looksLikeOption(argument) {
      if let placeholder = template.leadingRecordText(in: values) {
        throw OptionRefusal(program: Files.name(of: program), placeholder: placeholder)
      }
    }
    return [program] + arguments
  }

  /// A number or a place, and a dash with a space after it, are none.
  private static func looksLikeOption(_ argument: String) -> Bool {
    let bytes = argument.utf8
    guard bytes.first == UInt8(ascii: "-"), let second = bytes.dropFirst().first else {
      return false
    }
    let isNumbers = argument.split(separator: ",").allSatisfy { Double($0)?.isFinite == true }
    return second != UInt8(ascii: " ") && !isNumbers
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
