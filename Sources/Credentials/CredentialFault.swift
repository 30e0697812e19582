import Platform

package enum CredentialFault: Error, CustomStringConvertible {
  case lockHeld(path: String)
  case noSignInPage(WebAddress)

  package var description: String {
    switch self {
    case .lockHeld(let path): "another ckbell holds \(path). End it"
    case .noSignInPage(let server):
      "\(server) offered no sign-in page. Check the account's server and API token"
    }
  }
}
