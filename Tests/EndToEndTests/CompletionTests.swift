import CloudKitModel
import Harness
import Platform
import Testing

struct CompletionTests {
  enum Shell: String, CaseIterable {
    case bash, zsh, fish
  }

  @Test(arguments: Shell.allCases)
  func commandsOptionsAndValuesAreCompleted(in shell: Shell) async throws {
    try await Sandbox.run { s in
      let cases = [
        "unsubs": "unsubscribe", "history --sinc": "--since", "run --on-missed ea": "each",
        "subscribe x --urgency cr": "critical", "subscribe x --urgency=cr": "--urgency=critical",
        "record --database public qu": "query",
      ]
      let completed = try await s.complete(cases.keys, in: shell)
      #expect(completed == cases)
    }
  }

  @Test(arguments: Shell.allCases)
  func namesAndIDsAreCompleted(in shell: Shell) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes + "[action archive]\nsubscriptions = notes\nset = done=1")
      try await s.save(["a"])
      let id = try await s.history(count: 1)[each: "id"][0]
      let cases = [
        "logout te": "test", "unsubscribe no": "notes", "history --subscription no": "notes",
        "record query No": "Note", "record --zone Zo": "Zone", "open \(id.prefix(6))": id,
        "act --yes \(id) arc": "archive",
      ]
      let completed = try await s.complete(cases.keys, in: shell)
      #expect(completed == cases)
    }
  }

  @Test(arguments: Shell.allCases)
  func anotherConfigurationIsCompletedAsAFileAndGivesItsNames(in shell: Shell) async throws {
    try await Sandbox.run { s in
      let path = try s.write(
        "[account elsewhere]\ntype = ntfy\nserver = http://127.0.0.1\n", to: "other.ini")
      let cases = [
        "--config \(s.root)/oth": path, "status --config \(s.root)/oth": path,
        "--config \(path) login els": "elsewhere", "login --config=\(path) els": "elsewhere",
      ]
      let completed = try await s.complete(cases.keys, in: shell)
      #expect(completed == cases)
    }
  }
}

extension Sandbox {
  /// Types each line into an interactive shell, presses Tab, and has the shell print the words.
  private static let typist = #"""
    zmodload zsh/zpty; zpty shell $1; shift
    zpty -w shell "$1; echo rea''dy"; zpty -r shell line '*ready*'; shift
    for typed; do
      zpty -w shell "ckbell $typed"$'\t\C-a'"last-word "
      zpty -r shell line '*printed*'
    done
    """#

  /// By line, which follows `ckbell`: what its last word becomes.
  fileprivate func complete(_ typed: some Collection<String>, in shell: CompletionTests.Shell)
    async throws -> [String: String]
  {
    let folder = repository + "/packaging/completions"
    let lines = Array(typed)
    try script("ckbell", #"exec "\#(binary)" "$@""#)
    try script("last-word", #"for word; do :; done; echo "$word" >>"\#(root)/words"; echo printed"#)
    switch shell {
    case .bash:
      // The shell outlives its typist, and would write its history while the sandbox is removed.
      let setUp = "unset HISTFILE; . '\(folder)/ckbell.bash'"
      try await execute(["zsh", "-fc", Self.typist, "typist", "bash --norc -i", setUp] + lines)
    case .zsh:
      let setUp = "fpath=('\(folder)' $fpath); autoload compinit; compinit -uD; bindkey -e"
      try await execute(["zsh", "-fc", Self.typist, "typist", "zsh -fi", setUp] + lines)
    case .fish:
      let loop =
        #"source $argv[1]; for line in $argv[2..]; last-word (complete -C "ckbell $line" | cut -f1 | string join ' '); end"#
      try await execute(["fish", "-c", loop, "--", folder + "/ckbell.fish"] + lines)
    }
    let words = try text(at: root + "/words").split(
      separator: "\n", omittingEmptySubsequences: false)
    return Dictionary(uniqueKeysWithValues: zip(lines, words.map(String.init)))
  }
}
