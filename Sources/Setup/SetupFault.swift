import Credentials
import Platform

/// What can go wrong in setting up, beside what a server says.
enum SetupFault: Error, CustomStringConvertible {
  case secretRefused(any Error, offersUnchecked: Bool)
  case signInUnfinished(advice: String)
  case secretTooLong(limit: Int)
  case unreadableInput(any Error)
  case accountGone(from: String)
  case unstartablePath

  var description: String {
    switch self {
    case .secretRefused(let error, let offersUnchecked):
      "\(error). Nothing was saved. Try again"
        + (offersUnchecked ? "; --token-stdin saves it unchecked" : "")
    case .signInUnfinished(let advice):
      "the sign-in was not finished. \(advice) \(BrowserSignIn.dataProtection)"
    case .secretTooLong(let limit):
      "standard input: a secret passes the limit of \(byteCount(limit))"
    case .unreadableInput(let error): "standard input: \(error)"
    case .accountGone(let path): "the account is no longer in \(path)"
    case .unstartablePath:
      "the desktop cannot start a program whose path has a % or a control character. Move ckbell to a plainer path"
    }
  }
}
