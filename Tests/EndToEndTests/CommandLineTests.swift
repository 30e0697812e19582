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

  @Test func aQueryIsSortedAndLimited() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try s.configure()
      try await s.signIn()
      try await s.save(["b", "c", "a"], in: .default)
      let run = try await s.ckbell(
        "record", "query", "Note", "--sort", "-title", "--limit", "2", "--json")
      #expect(try run.objects[each: "recordName"] == ["c", "b"])
    }
  }
}
