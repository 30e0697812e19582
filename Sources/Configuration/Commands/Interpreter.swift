import CloudKitModel
import Platform

/// A program that runs some of its arguments as code, and how to tell which.
struct Interpreter {
  /// What its words that are no options are.
  enum Operands {
    /// The first is the script or its file, unless an option has given one.
    case firstIsScript
    case data
    case allAreScript
  }

  let names: Set<String>
  /// The options whose value is a script.
  var scriptOptions: Set<String> = []
  /// How many words follow each other option that takes any.
  var valueCounts: [String: Int] = [:]
  var operands: Operands = .firstIsScript
  /// Whether it goes on to read options after an operand.
  var mixesOptions = false
  let safeSpelling: String

  var isShell: Bool { names.contains("sh") }

  static let all: [Interpreter] = [
    Interpreter(
      names: ["sh", "ash", "bash", "rbash", "dash", "ksh", "mksh", "oksh", "yash", "zsh", "posh"],
      valueCounts: [
        "-o": 1, "-O": 1, "-R": 1, "-T": 1, "--rcfile": 1, "--init-file": 1, "--emulate": 1,
      ],
      safeSpelling: #"sh -c 'echo "$1"' sh {field}"#),
    Interpreter(
      names: ["fish", "csh", "tcsh", "xonsh", "elvish"],
      scriptOptions: ["-c", "-C", "--command", "--init-command"],
      safeSpelling: "fish -c 'echo $argv[1]' -- {field}"),
    Interpreter(
      names: ["python", "pypy"], scriptOptions: ["-c", "-m"], valueCounts: ["-W": 1, "-X": 1],
      safeSpelling: "python3 -c 'import sys; print(sys.argv[-1])' -- {field}"),
    Interpreter(
      names: ["perl", "ruby"], scriptOptions: ["-e", "-E"], valueCounts: ["-I": 1, "-r": 1],
      safeSpelling: "perl -e 'print $ARGV[0]' -- {field}"),
    Interpreter(
      names: ["node", "nodejs"], scriptOptions: ["-e", "-p", "-pe", "--eval", "--print"],
      valueCounts: ["-r": 1, "--require": 1, "--import": 1],
      safeSpelling: "node -e 'console.log(process.argv[1])' -- {field}"),
    Interpreter(
      names: ["php"], scriptOptions: ["-r", "-B", "-R", "-E"], valueCounts: ["-d": 1, "-c": 1],
      safeSpelling: "php -r 'echo $argv[1];' -- {field}"),
    Interpreter(
      names: ["lua", "luajit", "Rscript", "tclsh", "gjs", "guile"], scriptOptions: ["-e", "-c"],
      safeSpelling: "lua script.lua {field}"),
    Interpreter(
      names: ["awk", "gawk", "mawk", "nawk"], scriptOptions: ["-e", "-f", "--source", "--file"],
      valueCounts: ["-v": 1, "-F": 1], safeSpelling: "awk -v text={field} 'BEGIN { print text }'"),
    Interpreter(
      names: ["sed"], scriptOptions: ["-e", "-f", "--expression", "--file"], mixesOptions: true,
      safeSpelling: "sed -f script.sed -- {@file}"),
    Interpreter(
      names: ["jq"], scriptOptions: ["-f", "--from-file"],
      valueCounts: ["--arg": 2, "--argjson": 2, "--indent": 1], mixesOptions: true,
      safeSpelling: "jq -n --arg text {field} '$text'"),
    Interpreter(
      names: ["su", "runuser", "flock", "script", "psql", "nu", "pwsh"],
      scriptOptions: ["-c", "--command", "-Command"], operands: .data, mixesOptions: true,
      safeSpelling: "my-script -- {field}"),
    Interpreter(
      names: ["env"], scriptOptions: ["-S", "--split-string"], valueCounts: ["-u": 1, "-C": 1],
      operands: .data, safeSpelling: "env TEXT={field} my-script"),
    Interpreter(
      names: ["ssh", "sqlite"], operands: .allAreScript, safeSpelling: "my-script {@file}"),
  ]

  /// Also knows a path, and a name with a version, such as `/usr/bin/python3.11`.
  static func named(_ word: String) -> Interpreter? {
    let name = String(Files.name(of: word).reversed().drop { $0.isNumber || $0 == "." }.reversed())
    return all.first { $0.names.contains(name) }
  }

  /// The positions of the words that are code, or choose which code is run.
  ///
  /// - Parameter words: Those after the program.
  func scripts(in words: ArraySlice<String>) -> [Int] {
    guard operands != .allAreScript else { return Array(words.indices) }
    var scripts: [Int] = []
    var hasScript = operands == .data
    var rest = words
    var followsOption = false
    while let word = rest.first {
      let index = rest.startIndex
      rest = rest.dropFirst()
      if word == "--" || word == "-" && isShell {
        return scripts + (hasScript ? [] : Array(rest.indices.prefix(1)))
      }
      guard word.hasPrefix("-") || isShell && word.hasPrefix("+") else {
        if !hasScript { scripts.append(index) }
        // What follows an option that is not known here may be its value, with the script still to come.
        let mayBeValue =
          followsOption && !hasScript && !isShell && word.allSatisfy { !"./".contains($0) }
        hasScript = true
        followsOption = false
        if mixesOptions || mayBeValue { continue }
        return scripts
      }
      followsOption = true
      if givesScript(word) {
        scripts.append(index)
        if !hasValueAttached(word), !rest.isEmpty {
          scripts.append(rest.startIndex)
          rest = rest.dropFirst()
        }
        hasScript = true
      } else {
        if !hasScript { scripts.append(index) }
        rest = rest.dropFirst(valueCount(of: word))
      }
    }
    return scripts
  }

  private func options(in word: String) -> [String] {
    if word.hasPrefix("--") { return [word.halves(around: "=")?.before ?? word] }
    return word.dropFirst().prefix(while: \.isLetter).map { "-\($0)" }
  }

  private func givesScript(_ word: String) -> Bool {
    scriptOptions.contains(word) || !scriptOptions.isDisjoint(with: options(in: word))
  }

  private func hasValueAttached(_ word: String) -> Bool {
    word.hasPrefix("--") ? word.contains("=") : !word.dropFirst().allSatisfy(\.isLetter)
  }

  private func valueCount(of word: String) -> Int {
    guard !hasValueAttached(word) else { return 0 }
    let letters = options(in: word)
    // Only a shell takes a value for a letter in the middle of a group, as in `-oc pipefail`.
    return (isShell ? letters[...] : letters.suffix(1)).compactMap { valueCounts[$0] }.reduce(0, +)
  }
}

/// A placeholder stands where a stranger's text would be run.
package struct ScriptRefusal: Error, CustomStringConvertible {
  let program: String
  let safeSpelling: String

  package var description: String {
    "\(program) would run a stranger's text. Pass it as an argument: \(safeSpelling)"
  }
}

/// A value could be taken for an option. It is not named, since this goes into the log.
package struct OptionRefusal: Error, CustomStringConvertible {
  let program: String
  let placeholder: String

  package var description: String {
    "\(program) was not run: \(placeholder) starts with a dash, and could be taken for an option. "
      + "Write -- \(placeholder) or --OPTION=\(placeholder), or read it from {@file}"
  }
}
