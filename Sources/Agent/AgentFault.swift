import AgentAPI
import CloudKitModel
import Configuration
import Platform

/// What can go wrong in the agent itself.
package enum AgentFault: Error, CustomStringConvertible {
  case accountNotRunning(String)
  case recordGone
  case recordUnknown(any Error)
  case referenceUnknown(field: String, any Error)
  /// The record, as it is now, no longer has the file.
  case fileReplaced(in: Record)
  case noSuchFile(field: String)
  case nothingToSet(field: String, placeholder: String)
  case replyTooLarge
  case droppedByBus
  /// This desktop lets only a window copy.
  case noClipboard
  case programFailed(String, Subprocess.Outcome)
  case programEnded(String, after: Duration)
  case argumentTooLong
  case requestRefused(WebAddress, status: Int)
  case windowNotInstalled
  case couldNotStart(log: String)
  case stateInUse(String)
  case diskFull(any Error)

  package var description: String {
    switch self {
    case .accountNotRunning(let name): "the account \(name) is not running"
    case .recordGone: "The record is gone: it has been deleted."
    case .recordUnknown(let fault): "the record cannot be read just now: \(fault)"
    case .referenceUnknown(let field, let fault):
      "the record that \(field) refers to cannot be read: \(fault)"
    case .fileReplaced: "the file has been replaced on the server. Open the record again"
    case .noSuchFile(let field): "the record has no such file in \(field)"
    case .nothingToSet(let field, let placeholder):
      "nothing was written: \(placeholder) is absent or its record is gone, so \(field) would have been cleared"
    case .replyTooLarge: "the reply is too large for the bus. Ask for it a page at a time"
    case .droppedByBus:
      "the session bus has dropped the agent, which leaves so that it can be started again"
    case .noClipboard:
      "this desktop lets only a window copy text. Install ckbell-inbox, wl-clipboard or xclip"
    case .programFailed(let program, let outcome): "\(program) \(outcome)"
    case .programEnded(let program, let limit):
      "\(program) was ended, since it had not finished after \(limit.text)"
    case .argumentTooLong:
      "a field is too long to be an argument, which has at most 128 KiB. Read it from {@file} instead"
    case .requestRefused(let url, let status): "\(url) answered with status \(status)"
    case .diskFull(let error): "the agent waits for room on the disk: \(error). Free some space"
    case .windowNotInstalled: "\(WindowRequest.program) is not installed"
    case .couldNotStart(let log): "the agent could not start. \(log) says why"
    case .stateInUse(let folder):
      "an agent in another session is using \(folder). Use ckbell there, or quit that one first"
    }
  }
}
