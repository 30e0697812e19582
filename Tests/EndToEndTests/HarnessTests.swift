import Harness
import Testing

/// The harness itself must not let a fault pass.
struct HarnessTests {
  @Test(arguments: ["{}\nwarning\n", "{}\n{\"cut\":", "{}\n\n{}\n"])
  func outputThatIsNotJSONFailsTheTest(output: String) async throws {
    try await Sandbox.run { s in
      let program = try await s.execute(["cat"], input: output)
      #expect(throws: HarnessError.self) { try program.objects }
    }
  }

  @Test func aMissingFileFailsTheTest() {
    #expect(throws: (any Error).self) { try text(at: repository + "/no such file") }
  }
}
