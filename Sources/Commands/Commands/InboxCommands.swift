import Agent
import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Inbox
import Platform
import Vocabulary

extension Command {
  static let open = Command(
    "open", "[ID|URL]", "Open an item as a click would, or the unread ones"
  ) { call in
    let reference = try call.operands.first.map(call.completedID) ?? ""
    let token = Host.variable("XDG_ACTIVATION_TOKEN") ?? Host.variable("DESKTOP_STARTUP_ID") ?? ""
    if let agent = await call.runningAgent() {
      return try await agent.send(.open(reference: reference, activationToken: token))
    }
    var launch = Launch(locations: call.locations)
    launch.click = Click(reference: reference, activationToken: token)
    // Any web page can follow a link, and one to nothing must not start the agent.
    if let id = launch.click?.id {
      guard let history = try call.inbox()?.history,
        try history.subject(id: id) != nil || history.isSummary(id: id)
      else { throw AgentError.unknownItem }
    }
    // The launcher runs this command too, and has no terminal to show an error on.
    if reference.isEmpty, !launch.asLastRun.isSetUp, !call.console.isInteractive {
      try? await launch.offerSetUp(activationToken: token.nonEmpty)
      throw ConfigurationError("There is no account yet. To add one, run: ckbell init")
    }
    _ = try Settings(contentsOf: launch.asLastRun.locations.configuration)
    try await launch.startDetached()
  }

  static let read = Command(
    "read", "[ID…]", "Mark items as read, or all",
    options: [Option("subscription", "NAME", "Mark all of this subscription's")]
  ) { call in
    guard call.operands.isEmpty || !call.has("subscription") else {
      throw ValueError("Name either items or --subscription, not both.")
    }
    let ids = try call.operands.map(call.completedID)
    var filter = ItemFilter(includesRead: false)
    filter.subscription = try call.subscriptionName()
    let handlers = await call.handlers()
    if ids.isEmpty {
      try await handlers.send(.markMatching(filter))
    } else {
      try await handlers.mark(ids, asRead: true)
    }
  }

  static let unread = Command("unread", "ID…", "Mark items as unread again") { call in
    let ids = try call.operands.map(call.completedID)
    try await call.handlers().mark(ids, asRead: false)
  }

  static let forget = Command(
    "forget", "[ID…]", "Take items and their files out of the history for good",
    options: [Option("subscription", "NAME", "All of this subscription's")]
  ) { call in
    guard call.operands.isEmpty == call.has("subscription") else {
      throw ValueError("Name either items or --subscription.")
    }
    let ids = try call.operands.map(call.completedID)
    var filter = ItemFilter(includesRead: true)
    filter.subscription = call["subscription"]
    // A name that neither the history nor the configuration has is a mistake.
    let newest = try call.inbox()?.history.newest(filter, limit: 1).first
    if newest == nil { _ = try call.subscriptionName() }
    let effects = try call.inbox()?.history.effectsOfForgetting(
      ids: ids, subscription: filter.subscription)
    try await call.handlers().send(.forget(ids: ids, subscription: filter.subscription))
    call.tell(ofEnding: effects?.runs ?? 0, "queued on-change run")
    if let copies = effects?.copies, copies > 0 {
      let records = copies == 1 ? "the record" : "each of \(copies) records"
      call.console.print(
        "One copy of \(records) stays while it is on the server, since a subscription or a list needs it."
      )
    }
  }

  static let retry = Command("retry", "", "Run on-change again for the items that were parked") {
    call in
    let count = try await call.handlers().retry()
    call.console.print("Items queued again: \(count)")
  }
}

extension Invocation {
  /// The id that starts with `text`, if there is just one. Anything else is left as it is.
  func completedID(_ text: String) throws -> String {
    guard (1..<24).contains(text.count), text.allSatisfy(\.isHexDigit) else { return text }
    let items = try inbox()?.history.items(startingWith: text.lowercased()) ?? []
    guard items.count < 2 else {
      throw ValueError("Several items' ids start with \(text). Type more of it.")
    }
    return items.first?.id ?? text
  }

  /// The value of `--subscription`, as the configuration spells it.
  func subscriptionName() throws -> String? {
    try self["subscription"].map { try settings().subscription(named: $0).name }
  }
}
