import CloudKitModel
import Configuration
import Inbox
import Platform

extension Duration {
  init(argument text: String) throws {
    guard let duration = Duration(parsing: text), duration >= .seconds(1) else {
      throw ValueError(
        "'\(text)' is not a duration of 1s or more. Write one such as 30s, 5m or 1h30m.")
    }
    self = duration
  }
}
