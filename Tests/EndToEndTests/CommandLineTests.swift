import CloudKitModel
import Harness
import Platform
import Testing

struct CommandLineTests {
  @Test func recordsAreSavedQueriedAndDeleted() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try s.configure()
      try await s.signIn()
      try await s.ckbell(
        "record", "save", "T", "--name", "a", "n=1", "code=007", "at:date=2030-01-02T03:04:05Z")
      try await s.ckbell(
        "record", "save", "--file", "-",
        input: "\u{FEFF}" + #"{"recordName":"b","recordType":"T","fields":{"n":2}}"# + "\r\n")
      let fields = try await s.ckbell("record", "get", "a", "--json").objects[0]["fields"]
      #expect(
        ["n", "code", "at"].map { fields[$0]["type"].string } == ["INT64", "STRING", "TIMESTAMP"])
      #expect(
        try await s.ckbell("record", "query", "T", "n > 1", "--json").objects[each: "recordName"]
          == ["b"])
      try await s.ckbell("record", "delete", "a")
      #expect(try await s.tryCkbell("record", "get", "a").status == 1)
    }
  }

  @Test func exitStatusesTellUsageFromFailure() async throws {
    try await Sandbox.run { s in
      #expect(
        try await s.ckbell("decode", input: #"{"ck":{"met":{"dbs":3}}}"#).objects[
          each: "databaseScope"] == ["shared"])
      #expect(try await s.tryCkbell("decode", input: #"{"aps":{}}"#).status == 1)
      for arguments in [
        [], ["stauts"], ["history", "--al"], ["mute", "soon"], ["subscribe"],
        ["serve", "--fault", "x"], ["record", "save", "a=1"],
      ] {
        let run = try await s.attempt([s.binary] + arguments)
        #expect(run.status == 2 && !run.errors.isEmpty && run.output.isEmpty, "\(arguments)")
      }
    }
  }

  @Test(arguments: [
    (
      "bash",
      #". "$0/ckbell.bash"; COMP_WORDS=(ckbell run --on-missed ea); COMP_CWORD=3; _ckbell; echo "${COMPREPLY[@]}""#
    ),
    ("fish", #"source $argv[1]/ckbell.fish; complete -C 'ckbell run --on-missed ea'"#),
    (
      "zsh",
      #"""
      zmodload zsh/zpty; zpty z zsh -fi
      zpty -w z "fpath=($0 \$fpath); autoload compinit; compinit -uD; bindkey -e; echo rea''dy"; zpty -r z line '*ready*'
      zpty -w z $'ckbell run --on-missed ea\t\C-aprint -l \C-e; exit'
      while zpty -r z line; do [[ $line == ea* ]] && print ${line%%$'\r'*}; done; true
      """#
    ),
  ])
  func eachShellCompletes(shell: String, script: String) async throws {
    try await Sandbox.run { s in
      try s.script("ckbell", #"exec "\#(s.binary)" "$@""#)
      #expect(
        try await s.execute([shell, "-c", script, repository + "/packaging/completions"]).output
          == "each\n")
    }
  }
}
