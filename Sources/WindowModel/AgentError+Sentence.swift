import Rendering
import Vocabulary

extension AgentError {
  /// For the window. The agent's own words are a command's, which start in lower case.
  package var sentence: String {
    switch self {
    case .conflict: localized("Nothing was written, since the record has changed.")
    case .notRunning, .unanswered: localized("ckbell is not running")
    case .unknownItem: localized("This item is no longer in the history.")
    default: description.prefix(1).uppercased() + description.dropFirst()
    }
  }
}
