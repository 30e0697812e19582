import CloudKitModel
import LocalServer
import Platform

/// Fails some of the requests to a sandbox's server, for as long as a test says.
@MainLoop
package final class Trouble {
  package typealias Answer = @MainLoop (HTTPRequest, LocalCloud) async -> HTTPResponse?

  /// How many requests have been interfered with.
  package private(set) var count: Int = 0
  private var rule: (call: String, naming: String, answer: Answer)?

  package init(in sandbox: Sandbox) throws {
    try sandbox.serveHere { [self] request, cloud in
      guard let rule, request.url.path.hasSuffix(rule.call) else { return nil }
      guard rule.naming.isEmpty || request.body.contains(bytesOf: rule.naming) else { return nil }
      count += 1
      return await rule.answer(request, cloud)
    }
  }

  /// - Parameter text: Only a request whose body has it.
  package func answer(_ call: String, naming text: String = "", with answer: @escaping Answer) {
    rule = (call, text, answer)
  }

  package func fail(
    _ call: String, naming text: String = "", code: String = "INTERNAL_ERROR", status: Int = 500
  ) {
    answer(call, naming: text) { _, _ in Self.reply(code: code, status: status) }
  }

  package func end() { rule = nil }

  package static func reply(code: String, status: Int) -> HTTPResponse {
    HTTPResponse(status: status, json: CloudKitError(CloudKitError.Code(rawValue: code), "oops"))
  }
}
