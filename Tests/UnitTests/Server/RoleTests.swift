import CloudKitClient
import CloudKitModel
import Harness
import LocalServer
import Platform
import Testing

struct RoleTests {
  static let schema = """
    DEFINE SCHEMA CREATE ROLE Moderator;
    RECORD TYPE Note (title STRING, secret ENCRYPTED STRING,
      GRANT WRITE TO "_creator", GRANT CREATE TO "_icloud", GRANT READ TO "_world", GRANT WRITE TO Moderator);
    RECORD TYPE Diary (title STRING, GRANT READ, WRITE TO "_creator", GRANT CREATE TO "_icloud");
    """

  @Test func onlyItsCreatorOrARoleMayWriteAPublicRecord() async throws {
    try await World.run(schema: Self.schema) { world in
      try await world.save(.note("a"), in: .default, of: .public, as: "customer")
      let refusal = await #expect(throws: CloudKitError.self) {
        try await world.save(.note("a"), in: .default, of: .public)
      }
      #expect(refusal?.code == .accessDenied)
      try world.cloud.give(role: "Moderator", to: "owner")
      #expect(
        try await world.save(.note("a", title: "b"), in: .default, of: .public)?["title"]
          == .string("b"))
    }
  }

  @Test func aRecordThatOnlyItsCreatorMayReadIsRefusedToOthers() async throws {
    try await World.run(schema: Self.schema) { world in
      try await world.save(
        Record(name: "d", type: "Diary"), in: .default, of: .public, as: "customer")
      #expect(
        try await world.app(as: "customer").database(.public).lookup(["d"], in: .default).count == 1
      )
      await #expect(throws: CloudKitError.self) {
        try await world.app().database(.public).lookup(["d"], in: .default)
      }
    }
  }

  @Test(arguments: [
    (#""secret":{"value":"x","type":"STRING"}"#, "BAD_REQUEST"),
    (#""title":{"value":"x","type":"STRING","isEncrypted":true}"#, "BAD_REQUEST"),
    (#""secret":{"value":"x","isEncrypted":true}"#, "BAD_REQUEST"),
    (#""secret":{"value":"x","type":"STRING","isEncrypted":true}"#, nil),
  ])
  func aWriteMustSayWhetherItsFieldIsEncrypted(field: String, code: String?) async throws {
    try await World.run(schema: Self.schema) { world in
      let url = try #require(
        WebAddress(
          "http://127.0.0.1/database/1/iCloud.test/development/private/records/modify?ckAPIToken=t&ckWebAuthToken=owner"
        ))
      let body =
        #"{"operations":[{"operationType":"create","record":{"recordType":"Note","fields":{\#(field)}}}]}"#
      let reply = try JSON(
        parsing: await world.cloud.respond(to: HTTPRequest("POST", url, body: Array(body.utf8)))
          .body)
      #expect((reply["records"].elements.first ?? reply)["serverErrorCode"].string == code)
    }
  }
}
