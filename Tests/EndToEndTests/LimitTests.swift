import CloudKitClient
import CloudKitModel
import Harness
import Platform
import Testing

struct LimitTests {
  /// Caps what a program may allocate. AddressSanitizer cannot start under any cap.
  static let capped =
    Host.variable("CKBELL_SANITIZED") == nil ? ["prlimit", "--data=\(200 << 20)"] : []

  /// A small reply that unpacks to 300 MB.
  @MainLoop
  static func bomb(in s: Sandbox) async throws -> HTTPResponse {
    try await s.execute(["sh", "-c", "head -c 300M /dev/zero | gzip -1 >\(s.root)/bomb"])
    return HTTPResponse(
      headers: ["content-encoding": "gzip"], body: try Files.read(s.root + "/bomb"))
  }

  @Test func oversizedInputIsRefusedByName() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try s.configure()
      try await s.signIn()
      let cases: [(arguments: [String], input: String, limit: String)] = [
        (["run", "--config", "/dev/zero"], "", "1 MiB"), (["decode", "/dev/zero"], "", "64 KiB"),
        (["decode"], String(repeating: "[", count: 60_000), "limit of 64"),
        (["login", "--token-stdin"], String(repeating: "x", count: 70_000), "64 KiB"),
        (["record", "query", "T", "a = '\(String(repeating: "x", count: 9000))'"], "", "8 KiB"),
        (
          ["record", "query", "T", String(repeating: "NOT ", count: 2000) + "a = 1"], "",
          "limit of 64"
        ),
        (["record", "save", "--file", "/dev/zero"], "", "64 MiB"),
        (["record", "save", "T", "f:asset=/dev/zero"], "", "15 MB"),
      ]
      for (arguments, input, limit) in cases {
        let run = try await s.attempt(Self.capped + [s.binary] + arguments, input: input)
        #expect(
          [1, 2].contains(run.status) && run.errors.contains(limit),
          "\(arguments.prefix(3)): \(run.errors.prefix(300))")
      }
    }
  }

  @Test func aCompressedReplyIsRefusedAtTheLimit() async throws {
    try await Sandbox.run { s in
      let bomb = try await Self.bomb(in: s)
      try s.serveHere { _, _ in bomb }
      try s.configure()
      let run = try await s.attempt(Self.capped + [s.binary, "record", "get", "a"])
      #expect(
        run.status == 1 && run.errors.contains("the API reply passes the limit of 64 MiB"),
        "\(run.errors)")
    }
  }

  @Test func aReplyOfMillionsOfTinyValuesIsRefused() async throws {
    try await Sandbox.run { s in
      // Under the sanitizer, a full backtrace of each allocation would take minutes.
      s.environment["ASAN_OPTIONS"] = nil
      let body = #"{"a":[\#(String(repeating: "[0],", count: 4_000_000))0]}"#
      try s.serveHere { _, _ in HTTPResponse(body: Array(body.utf8)) }
      try s.configure()
      let run = try await s.attempt(Self.capped + [s.binary, "login", "--no-browser"])
      #expect(
        run.status == 1 && run.errors.contains("passes the limit"), "\(run.errors.prefix(300))")
    }
  }

  @Test func aCompressedAssetIsRefusedAtTheLimitAndTheRecordStillOpens() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let bomb = try await Self.bomb(in: s)
      try s.serveHere { request, _ in
        request.method == "GET" && request.url.segments.first == "assets" ? bomb : nil
      }
      try await s.setUp(notes + "handler = \(s.recorder())").stop()
      try s.start(Self.capped + [s.binary, "run"])
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "title=a", "f:asset=\(repository)/LICENSE")
      try await s.openItem()
      #expect(try await s.call().field("f")["path"] == .null)
      #expect(try await s.banner("A file of “a” is missing").body.contains("256 MiB"))
      #expect(
        Files.names(in: s.home + "/.cache/ckbell/records").count == 1,
        "only the record's own file is left")
    }
  }

  /// Serves `record` in place of each stored one. The agent may read a change by a lookup, by the
  /// change feed or by both, so the two must tell the same story.
  @MainLoop
  static func serve(_ record: [UInt8], in s: Sandbox) throws {
    try s.serveHere { request, cloud in
      guard ["records/lookup", "changes/zone"].contains(where: request.url.path.hasSuffix),
        let reply = try? await JSON(parsing: cloud.respond(to: request).body)
      else { return nil }
      let page = reply["zones"] == .null ? reply : reply["zones"][0]
      guard page["records"][0] != .null else { return HTTPResponse(json: reply) }
      let around = reply.serialized.split(separator: page["records"][0].serialized)
      return HTTPResponse(body: Array(around.map { Array($0.utf8) }.joined(separator: record)))
    }
  }

  @Test(arguments: ["push", "catch-up"])
  func noRecordCanTrapTheAgent(route: String) async throws {
    try await Sandbox.run(on: "dunst") { s in
      let values = [
        #"1e999,"type":"DOUBLE""#, #"99999999999999999999,"type":"INT64""#,
        #"9223372036854775807,"type":"TIMESTAMP""#, #"-9e18,"type":"TIMESTAMP""#,
        #""\u0000\ud800\u001b]0;x\u0007","type":"STRING""#,
        #"{"latitude":1e308,"longitude":"x"},"type":"LOCATION""#, #""!","type":"BYTES""#,
        #"{"size":-9223372036854775808,"downloadURL":"file:///none","path":"/none"},"type":"ASSETID""#,
        #"{"size":9223372036854775807},"type":"ASSETID""#,
        #"[[],null],"type":"STRING_LIST""#, #""\#(String(repeating: "é", count: 500_000))""#,
      ]
      let fields = values.enumerated().map { #""f\#($0)":{"value":\#($1)}"# }.joined(separator: ",")
      let head =
        #"{"recordName":"a","recordType":"Note","recordChangeTag":"t","modified":{"timestamp":9e18},"fields":{\#(fields),"title":{"value":"bad"#
      try Self.serve(Array(head.utf8) + [0xFF] + Array(#""}}}"#.utf8), in: s)
      let all = values.indices.map { "{f\($0)}" }.joined(separator: " ")
      var agent = try await s.setUp(
        notes
          + "body = \(all)\n[subscription run]\nrecord-type = Note\npredicate = title != ''\nhandler = \(s.recorder()) {f4} {f2}"
      )
      if route == "catch-up" {
        try await agent.stop()
        try await s.fault("drop-pushes")
      }
      try await s.save(["a"])
      if route == "catch-up" { agent = try await s.startAgent() }
      try await s.banner("bad\u{FFFD}")
      for id in try await s.history(count: 2)[each: "id"] { try await s.ckbell("open", id) }
      #expect(try await s.viewedPage().utf8.count > 1_000_000)
      #expect(try await s.call().field("f7")["path"] == .null)
      #expect(try await !s.ckbell("record", "get", "a", "--zone", "Zone").output.contains("\u{1B}"))
      #expect(try await agent.stop() == 0)
    }
  }
}
