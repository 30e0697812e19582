import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Inbox
import Platform
import Vocabulary

/// Carries out an offer. Success marks the item as read, and a failure leaves it unread.
@MainLoop
struct ActionRunner {
  private struct Attempt: Hashable {
    let record: String
    let offer: String
    let input: String?
  }

  private static let patience = Duration.seconds(15)

  private let history: History
  private let records: RecordService
  private let editor: RecordEditor
  private let launcher: Launcher
  private let preferences: Preferences
  private let failures: FailureLog
  private let clock: any Timekeeper
  /// The second half of a double click joins the first.
  private let running = SharedWork<Attempt, WriteReceipt>()

  init(
    history: History, records: RecordService, editor: RecordEditor, launcher: Launcher,
    preferences: Preferences,
    failures: FailureLog, clock: any Timekeeper
  ) {
    self.history = history
    self.records = records
    self.editor = editor
    self.launcher = launcher
    self.preferences = preferences
    self.failures = failures
    self.clock = clock
  }

  func perform(actionNamed name: String, on item: any Subject, _ options: ActOptions) async throws
    -> WriteReceipt
  {
    let offers = Offer.all(for: item, preferences: preferences)
    guard
      let offer = offers.first(where: { $0.name.lowercased() == name.lowercased() })
        ?? offers.first(where: { $0.label.lowercased() == name.lowercased() })
    else {
      let described = offers.map { $0.label == $0.name ? $0.name : "\($0.name) (\($0.label))" }
      let list = described.isEmpty ? "" : " It offers: \(described.joined(separator: ", "))."
      throw ValueError(
        "This item offers no action '\(name)'."
          + (name.suggestion(among: offers.map(\.name)) ?? list))
    }
    return try await perform(offer, on: item, options)
  }

  @discardableResult
  func perform(_ offer: Offer, on item: any Subject, _ options: ActOptions) async throws
    -> WriteReceipt
  {
    try await running.value(for: Attempt(record: item.key, offer: offer.name, input: options.input))
    {
      let lastSeen = try history.lastSequence()
      var receipt = WriteReceipt()
      switch offer {
      case .configured(let action): receipt = try await perform(action, on: item, options)
      case .button(let button, _): try await perform(button.effect, of: item, options)
      }
      failures.attempt("marking an item as read") {
        try history.markRead([item], through: lastSeen)
      }
      return receipt
    }
  }

  private func perform(_ action: ActionSettings, on item: any Subject, _ options: ActOptions)
    async throws
    -> WriteReceipt
  {
    if let question = action.question, options.input == nil {
      throw AgentError.needsInput("\(action.name) asks: \(question)")
    }
    switch action.effect {
    case .set(let assignments):
      return try await editor.set(assignments, of: item, options)
    case .delete: try await editor.delete(item, changeTag: options.changeTag)
    case .url(let template):
      try await launcher.open(template, with: input(for: action, on: item, options))
    case .run(let command):
      let process = try await input(for: action, on: item, options).run(command)
      process.moveToScope()
      // The only failure of the wait is its end.
      // A program that is still running after this long has started well, as an editor does.
      if let outcome = try? await clock.withDeadline(Self.patience, { try await process.wait() }),
        outcome != .exited(0)
      {
        throw AgentFault.programFailed(command.program, outcome)
      }
    }
    return WriteReceipt()
  }

  private func input(for action: ActionSettings, on item: any Subject, _ options: ActOptions)
    async throws -> HandlerInput
  {
    let current = try await records.current(of: item)
    // A message is as it was sent, whatever its server says now.
    if let fault = current.fault, !item.isMessage { throw AgentFault.recordUnknown(fault) }
    try current.checkFiles(named: action.templates)
    let record = current.record ?? Record(name: "", type: item.recordType)
    return try HandlerInput(
      record, of: item, purpose: "action", state: preferences.appState, isStale: current.isStale,
      activationToken: options.activationToken,
      references: try await records.references(action.templates, of: record, for: item),
      input: options.input, cache: launcher.cache)
  }

  private func perform(
    _ effect: DisplayHints.Button.Effect, of item: any Subject, _ options: ActOptions
  )
    async throws
  {
    switch effect {
    case .view(let url): try await launcher.open(url, activationToken: options.activationToken)
    case .copy(let text):
      let file = try launcher.cache.write(Array(text.utf8), named: item.id + ".copy", for: item)
      defer { try? Files.remove(file) }
      guard try await Clipboard.copy(text, from: file) else { throw AgentFault.noClipboard }
    case .request(let method, let url, let headers, let body):
      // A client of its own has no sign-in, gateway header or certificate to give away. It trusts the
      // account's own authority only for the account's own server.
      let account = try preferences.settings.account(named: item.account)
      let client = HTTPClient(
        proxy: account.proxy,
        caFile: account.server.origin == url.origin ? account.caFile : nil)
      let status = try await clock.withDeadline(Self.patience) {
        try await client.open(HTTPRequest(method, url, headers: headers, body: Array(body.utf8)))
          .head.status
      }
      guard (200..<300).contains(status) else {
        throw AgentFault.requestRefused(url, status: status)
      }
    }
  }
}
