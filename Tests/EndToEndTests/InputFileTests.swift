import CloudKitModel
import Harness
import Platform
import Testing

/// Tokens, strings and pushes, as people save and paste them.
struct InputFileTests {
  private static let ntfyAccount =
    "[agent]\nsecrets = file\n[account n]\ntype = ntfy\nserver = http://127.0.0.1:1\n"

  @Test(arguments: ["\"right\"\n", "\u{FEFF}right\r\n", "\n\n  right \n"])
  func aTokenIsFoundAmongQuotesAndBlanks(content: String) async throws {
    try await Sandbox.run { s in
      try await s.serve("--api-token", "right")
      try s.configure(account: "api-token-file = \(try s.write(content, to: "token"))")
      try await s.ckbell("login", "--token-stdin", input: content)
      try await s.ckbell("record", "save", "Note", "--name", "a")
      try await s.signIn(as: "right")
      #expect(try await s.tryCkbell("record", "get", "a").status == 0)

      try s.configure()
      try await s.ckbell("init", "test", "--api-token", "-", input: content)
      #expect(try text(at: s.configurationPath).contains("api-token = right\n"))
    }
  }

  @Test(arguments: [
    ("Bearer s3cret\n", "one word"), ("# mine\ns3cret\n", "one word"),
    ("s3cret\u{200B}\n", "invisible character"), ("", "no token"),
  ])
  func whatIsMoreOrLessThanATokenIsRefusedUnquoted(content: String, cause: String) async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try s.configure(account: "api-token-file = \(try s.write(content, to: "token"))")
      var runs = [
        try await s.tryCkbell("record", "get", "a"),
        try await s.tryCkbell("login", "--token-stdin", input: content),
      ]
      try s.configure()
      runs.append(try await s.tryCkbell("init", "test", "--api-token", "-", input: content))
      try s.write(Self.ntfyAccount, to: s.configurationPath)
      runs.append(try await s.tryCkbell("login", "--token-stdin", input: content))
      for run in runs {
        #expect(run.status == 2)
        #expect(run.errors.contains(cause))
        #expect(!run.errors.contains("s3cret"))
      }
    }
  }

  @Test func initTakesTheAPITokenAndTheWebTokenFromOneInput() async throws {
    try await Sandbox.run { s in
      try await s.serve("--api-token", "right")
      let run = try await s.ckbell(
        "init", "--server", s.address().origin, "--container", Sandbox.container, "--environment",
        "development",
        "--api-token", "-", "--token-stdin", input: "right\nowner\n")
      #expect(run.output.contains("Signed in"))
    }
  }

  @Test func anInvisibleCharacterInAHeaderIsNamed() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try s.configure(
        account: "header-file = \(try s.write("X-Id: a\nX-Key: b\u{200B}\n", to: "headers"))")
      #expect(
        try await s.tryCkbell("record", "get", "a").errors.contains(
          "headers:2: This holds an invisible character"))
    }
  }

  @Test(arguments: [
    ("App.XCSTRINGS", #"{"strings": {"K": {}}}"#, nil),
    ("EN.LPROJ/Localizable.STRINGS", "K = v;", nil),
    (
      "App.stringsdict",
      "\n<?xml version=\"1.0\"?><plist><dict><key>K</key><string>v</string></dict></plist>", nil
    ),
    ("App.strings", "", "holds no strings"),
    ("App.stringsdict", "<plist><array/></plist>", "holds no strings"),
  ])
  func aStringsFileIsReadOrItsFaultNamed(name: String, content: String, cause: String?) async throws
  {
    try await Sandbox.run { s in
      try await s.serve()
      let path = try s.write(content, to: "app/" + name)
      try s.configure(account: "strings = \(name.contains("/") ? s.root + "/app" : path)")
      let warnings = try await s.findings("configuration")[each: "detail"].filter {
        $0.contains("not translated")
      }
      #expect(warnings.map { $0.contains(cause ?? "") } == (cause == nil ? [] : [true]))
    }
  }

  @Test(arguments: [
    #"Optional([AnyHashable("ck"): { qry = { fo = 1; rid = "Caf\U00e9"; }; }])"#,
    #"Received: [AnyHashable("from"): the app, AnyHashable("ck"): { qry = { fo = 1; rid = "Café"; }; }]"#,
    "{\n    ck =     {\n        qry = { fo = 1; rid = \"Café\"; };\n    };\n}\n",
  ])
  func aPushIsReadAsAnAppLogsIt(printed: String) async throws {
    try await Sandbox.run { s in
      let decoded = try await s.ckbell("decode", input: printed).objects
      #expect(decoded[each: "recordName"] == ["Café"])
      #expect(decoded[each: "reason"] == ["created"])
    }
  }
}
