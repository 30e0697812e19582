import AgentAPI
import CloudKitModel
import Configuration
import Inbox
import Platform
import Vocabulary

extension Command {
  static let mute = Command(
    "mute", "[DURATION]", "Postpone banners and sounds, for a while or until unmute",
    options: [
      Option("until", "TIME", "Such as 07:00 or \"2030-01-02 07:00\""),
      Option("subscription", "NAME", "Only this subscription"),
    ]
  ) { call in
    let now = SystemClock().now
    let duration = try call.operands.first.map(Duration.init(argument:))
    guard duration == nil || !call.has("until") else {
      throw ValueError("Give either a duration or --until, not both.")
    }
    let end =
      try duration.map { (now + $0 + .milliseconds(999)).wholeSecond }
      ?? call["until"].map { text in
        guard let time = Timestamp(typed: text, now: now, isPast: false), time > now else {
          throw ValueError(
            "--until: '\(text)' is not a time to come. Write one such as 07:00 or \"2030-01-02 07:00\"."
          )
        }
        return time
      }
    let name = try call.subscriptionName()
    try await call.handlers().send(
      .mute(Mute(subscription: name, end: end.map(Mute.End.at) ?? .whenLifted)))
    call.console.print(
      "Muted\(name.map { " " + $0 } ?? "") until \(end?.local() ?? "ckbell unmute"). Items still reach the history."
    )
  }

  static let unmute = Command(
    "unmute", "", "End every mute, and announce what is still unread",
    options: [Option("subscription", "NAME", "End only this subscription's")]
  ) { call in
    let name = try call.subscriptionName()
    try await call.handlers().send(.unmute(subscription: name))
  }
}
