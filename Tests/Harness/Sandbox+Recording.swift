import CloudKitModel
import Platform

extension Sandbox {
  /// The agent's log.
  package func events() async throws -> [JSON] { try await ckbell("log", "--json").objects }

  /// The entries of a HAR file, which Debian's har-validator must accept.
  package func validatedEntries(of path: String) async throws -> [JSON] {
    let check = """
      require('/usr/share/nodejs/har-validator').har(JSON.parse(require('fs').readFileSync(process.argv[1])))
        .catch(failure => { console.error(failure); process.exit(1) })
      """
    try await execute(["env", "NODE_PATH=/usr/share/nodejs", "node", "-e", check, path])
    return try JSON(parsing: text(at: path))["log"]["entries"].elements
  }
}
