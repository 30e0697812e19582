import Harness
import Platform
import Testing

struct HTTPServerTests {
  @Test func stoppingTheServerCancelsTheRequestsThatItHolds() async throws {
    try await onLoop {
      var isHeld = false
      var wasCancelled = false
      let server = try HTTPServer(port: 0) { _ in
        isHeld = true
        await Wakeup().wait()
        wasCancelled = Task.isCancelled
        return HTTPResponse()
      }
      let client = HTTPClient(proxy: .direct, caFile: nil)
      let request = spawn { try? await client.send(HTTPRequest("GET", server.address), limit: 1) }
      try await until("the request") { isHeld }
      server.stop()
      try await until("the handler to be cancelled") { wasCancelled }
      #expect(await request.value == nil)
    }
  }
}
