import Agent
import CloudKitModel
import Configuration
import Inbox
import Platform

extension Command {
  static let history = Command(
    "history", "", "List the unread items, oldest first",
    options: [Option("all", "List the read ones too"), .json]
  ) { call in
    guard let inbox = try call.inbox() else { return }
    var last: Int64 = 0
    while let page = try inbox.history(includingRead: call.has("all"), after: last, limit: 500)
      .nonEmpty
    {
      for item in page { call.report(item, line(for: item.json)) }
      last = page[page.count - 1].sequence
    }
  }

  static let open = Command(
    "open", "[ID|URL]", "Open an item as a click would, or a page of the unread ones"
  ) { call in
    let reference = call.operands.first ?? ""
    let token = Host.variable("XDG_ACTIVATION_TOKEN") ?? Host.variable("DESKTOP_STARTUP_ID") ?? ""
    if let agent = await AgentClient.find(call.locations) {
      try await agent.call("Open", .string(reference), .string(token))
      return
    }
    var launch = Launch(locations: call.locations)
    launch.click = Click(reference: reference, activationToken: token)
    // Any web page can follow a link, and one to nothing must not start the agent.
    if let id = launch.click?.id, try call.inbox()?.knows(id: id) != true { throw UnknownItem() }
    _ = try Settings(contentsOf: launch.asLastRun.locations.configuration)
    try await launch.startDetached()
  }

  static let read = Command("read", "[ID]", "Mark one item as read, or all") { call in
    let id = call.operands.first
    if let agent = await AgentClient.find(call.locations) {
      try await agent.call("MarkRead", .string(id ?? ""))
    } else {
      let inbox = try call.makeInbox()
      try inbox.markRead(id: try id.map { try inbox.existingItem(id: $0).id })
    }
  }

  static let mute = Command(
    "mute", "[DURATION]", "Show no banners and play no sounds, for a while or until unmute"
  ) { call in
    let duration = try call.operands.first.map(Duration.init(argument:))
    try call.makeInbox().mute(for: duration)
    Terminal.print(
      "Muted until \(duration.map { (SystemClock().now + $0).local() } ?? "ckbell unmute"). Items still reach the history."
    )
  }

  static let unmute = Command("unmute", "", "End a mute") { try $0.inbox()?.unmute() }

  static let retry = Command("retry", "", "Run on-change again for the items that were parked") {
    call in
    Terminal.print("Items queued again: \(try call.inbox()?.retryParkedCommands() ?? 0)")
    try await AgentClient.find(call.locations)?.call("Reload")
  }

  /// An item on one line, with a star if it is unread.
  static func line(for item: JSON) -> String {
    let time = item["receivedAt"].string.flatMap(Timestamp.init(iso8601:))?.local("%F %H:%M") ?? ""
    let text = [item["title"].string, item["body"].string?.nonEmpty].compactMap(\.self).joined(
      separator: ": ")
    return
      "\(item["read"].isTrue ? " " : "*") \(item["id"].string ?? "")  \(time)  \(item["subscription"].string ?? "")  \(text.shortened(to: 200))"
      .printableLine
  }
}
