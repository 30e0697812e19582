import Agent
import CloudKitModel
import Inbox
import Platform

extension Command {
  static let status = Command("status", "", "Show what each account is doing", options: [.json]) {
    call in
    let status = try await AgentClient.require(call.locations).call("Status")
    guard !call.has("json") else { return Terminal.print(json: status) }
    let accounts = status["accounts"].elements.flatMap { account in
      [["name", "environment", "state", "detail"].map { account[$0].string ?? "" }]
        + account["subscriptions"].elements.map {
          ["  " + ($0["name"].string ?? ""), "", $0["state"].string ?? "", remarks(on: $0)]
        }
    }
    let summary = [
      "In the \(status["appState"].string ?? "")", "\(status["unread"].integer ?? 0) unread",
      muteText(in: status),
    ]
    Terminal.print(summary.compactMap(\.self).joined(separator: ", "))
    Listing(headings: ["NAME", "ENVIRONMENT", "STATE", "DETAIL"], rows: accounts).print(
      ifEmpty: "There are no accounts.")
    let notes = [
      call.otherConfiguration(in: status),
      status["configurationError"].string.map { "The configuration was not reloaded: \($0)" },
    ]
    for note in notes.compactMap(\.self) { Terminal.print(note) }
  }

  private static func muteText(in status: JSON) -> String? {
    status["mutedUntil"].string.map { end in
      end == Mute.End.whenLifted.iso8601
        ? "muted" : "muted until \(Timestamp(iso8601: end)?.local() ?? end)"
    }
  }

  private static func remarks(on subscription: JSON) -> String {
    func count(_ json: JSON, _ text: (Int64) -> String) -> String? {
      json.integer.flatMap { $0 > 0 ? text($0) : nil }
    }
    let remarks = [
      subscription["progress"].present.map {
        ProgressBar.text(for: $0, withBar: Terminal.showsOutput)
      },
      count(subscription["unread"]) { "\($0) unread" }, muteText(in: subscription),
      count(subscription["onChange"]["failures"]) { "on-change has failed \($0) of 10 tries" },
      count(subscription["onChange"]["parked"]) { "\($0) parked. Run: ckbell retry" },
      subscription["detail"].string?.nonEmpty,
    ]
    return remarks.compactMap(\.self).joined(separator: "; ")
  }

}
