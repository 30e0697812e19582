import CloudKitClient
import CloudKitModel
import Harness
import Platform
import Testing

struct NetworkTests {
  @Test func aPrivateAuthorityIsTrustedOnlyThroughCAFileAndAProxyCarriesIt() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.makeCertificates()
      try await s.serve(
        "--tls-certificate", s.root + "/server.pem", "--tls-key", s.root + "/server.key")
      let port = try s.freePort()
      let proxy = try s.start([
        "tinyproxy", "-d", "-c",
        s.write(
          "Listen 127.0.0.1\nPort \(port)\nBasicAuth me hunter2\nLogLevel Info\n", to: "proxy.conf"),
      ])
      try await until("the proxy") { proxy.output.contains("Accepting connections") }
      try s.configure(notes)
      let untrusting = try await s.startAgent(until: nil)
      try await s.waitForState("offline", saying: "unknown authority")
      try await untrusting.stop()

      s.environment["https_proxy"] = "http://me:hunter2@127.0.0.1:\(port)"
      let agent = try await s.setUp(account: "ca-file = \(s.root)/ca.pem", notes)
      #expect(try await s.titlesUpToMarker().isEmpty)
      #expect(
        try proxy.output.contains("CONNECT 127.0.0.1:\(s.address().port)")
          && !proxy.output.contains(Sandbox.apiToken))
      #expect(
        try await !s.waitForState("connected", saying: "through the proxy").contains("hunter2")
          && !agent.errors.contains("hunter2"))
    }
  }

  @Test func credentialsFollowNoRedirectAndReachNoMessage() async throws {
    try await Sandbox.run { s in
      var strays = 0
      let elsewhere = try HTTPServer(port: 0) { _ in
        strays += 1
        return HTTPResponse()
      }
      defer { elsewhere.stop() }
      try s.serveHere { request, _ in
        HTTPResponse(
          status: 307, headers: ["location": elsewhere.address.origin + request.url.target])
      }
      try s.configure(notes)
      try await s.signIn(as: "web-secret")
      for arguments in [
        ["record", "get", "a"], ["doctor"], ["subscriptions"], ["login", "--no-browser"],
      ] {
        let run = try await s.attempt([s.binary] + arguments)
        #expect(
          run.status == 1
            && ![Sandbox.apiToken, "web-secret"].contains {
              (run.output + run.errors).contains($0)
            }, "\(arguments)")
      }
      #expect(strays == 0)
    }
  }

  @MainLoop
  static func makeKeys(in s: Sandbox) async throws {
    let script = """
      cd \(s.root) && openssl ecparam -name prime256v1 -genkey -out sec1.pem && openssl ec -in sec1.pem -pubout -out public.pem &&
      openssl pkcs8 -topk8 -nocrypt -in sec1.pem -out pkcs8.pem && { printf '\\357\\273\\277'; sed 's/^/  /; s/$/\\r/' pkcs8.pem; } >pasted.pem &&
      tr '\\n' ' ' <sec1.pem >joined.pem && sed 's/^/\u{A0}\u{A0}/' sec1.pem >web.pem &&
      iconv -t UTF-16 pkcs8.pem >notepad.pem && head -n 5 sec1.pem >cut.pem &&
      openssl ec -in sec1.pem -aes128 -passout pass:secret -out locked1.pem &&
      openssl pkcs8 -topk8 -in sec1.pem -passout pass:secret -out locked8.pem &&
      openssl ecparam -name secp384r1 -genkey -out p384.pem
      """
    try await s.execute(["sh", "-c", script])
  }

  @Test(arguments: [
    ("locked1.pem", "passphrase"), ("locked8.pem", "passphrase"), ("cut.pem", "no whole PEM block"),
    ("public.pem", "PRIVATE KEY"), ("p384.pem", "not a P-256 key"),
  ])
  func aKeyThatCannotSignIsRefusedWithTheCause(key: String, cause: String) async throws {
    try await Sandbox.run { s in
      try s.serveHere()
      try await Self.makeKeys(in: s)
      try s.configure(account: "key-id = K\nkey-file = \(s.root)/\(key)")
      #expect(try await s.tryCkbell("record", "query", "Note").errors.contains(cause))
    }
  }

  @Test(arguments: ["sec1.pem", "pkcs8.pem", "pasted.pem", "joined.pem", "notepad.pem", "web.pem"])
  func opensslVerifiesTheClientsSignature(key: String) async throws {
    try await Sandbox.run { s in
      var seen: HTTPRequest?
      try s.serveHere { request, _ in
        seen = request
        return HTTPResponse(json: ["records": [JSON]()] as JSON)
      }
      try await Self.makeKeys(in: s)
      try s.configure(account: "key-id = K\nkey-file = \(s.root)/\(key)")
      try await s.ckbell("record", "query", "Note")
      let request = try #require(seen)
      let headers = ["keyid", "iso8601date", "signaturev1"].map {
        request.headers["x-apple-cloudkit-request-" + $0] ?? ""
      }
      let script = """
        cd \(s.root); echo "$3" | base64 -d >signature; hash=$(openssl dgst -sha256 -binary | base64)
        printf %s "$2:$hash:$4" | openssl dgst -sha256 -verify public.pem -signature signature
        """
      let verdict = try await s.execute(
        ["sh", "-c", script, "sh"] + headers + [request.url.target],
        input: String(decoding: request.body, as: UTF8.self))
      #expect(verdict.output == "Verified OK\n" && headers[0] == "K")
    }
  }

  @Test func theServerAcceptsWhatOpensslSignedAndAKeyNeedsNoSignIn() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await Self.makeKeys(in: s)
      try await s.serve("--key", "K=\(s.root)/public.pem")
      try s.configure(account: "key-id = K\nkey-file = \(s.root)/sec1.pem", publicNotes)
      try await s.startAgent(until: "polling")
      let send = try s.script(
        "send",
        """
        path=/database/1/\(Sandbox.container)/development/public/records/modify date=$(date -u -d "$2" +%FT%TZ)
        body='{"operations":[{"operationType":"create","record":{"recordType":"Note","fields":{"title":{"value":"Signed"}}}}]}'
        hash=$(printf %s "$body" | openssl dgst -sha256 -binary | base64)
        signature=$(printf %s "$date:$hash:$path" | openssl dgst -sha256 -sign \(s.root)/sec1.pem | base64 -w0)
        curl -so /dev/null -w '%{http_code}' -d "$body$1" -H 'X-Apple-CloudKit-Request-KeyID: K' \\
          -H "X-Apple-CloudKit-Request-ISO8601Date: $date" -H "X-Apple-CloudKit-Request-SignatureV1: $signature" \(try s.address())$path
        """)
      for (suffix, time, status) in [
        (" ", "now", "401"), ("", "11 minutes ago", "401"), ("", "now", "200"),
      ] {
        #expect(try await s.execute([send, suffix, time]).output == status)
      }
      try await s.banner("Signed")
      try await s.waitForState("connected")
    }
  }
}
