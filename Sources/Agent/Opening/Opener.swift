import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Diagnostics
import Inbox
import Platform
import Rendering
import Vocabulary

/// Answers a click: with the record, with its last copy, or with a notice that says why not.
@MainLoop
final class Opener {
  /// The same click within this time is taken for a second delivery of the first.
  private static let echoWindow = Duration.seconds(2)
  /// A download that takes longer than this is shown.
  private static let progressDelay = Duration.seconds(2)

  /// Is told what a click has done.
  private let onAnswer: (ClickAnswer) throws -> Void
  /// `nil` in an agent that leaves after one click, since the window needs it to stay.
  var viewer: Viewer?

  private let history: History
  private let records: RecordService
  private let actions: ActionRunner
  private let launcher: Launcher
  private let failures: FailureLog
  private let preferences: Preferences
  private let notices: Notices
  private var recent: [(id: String?, action: BannerAction, time: Duration)] = []
  /// The handlers that are running.
  private(set) var handlerCount = 0

  private var clock: any Timekeeper { launcher.clock }

  init(
    history: History, records: RecordService, actions: ActionRunner, launcher: Launcher,
    preferences: Preferences,
    notices: Notices, failures: FailureLog, onAnswer: @escaping (ClickAnswer) throws -> Void
  ) {
    self.onAnswer = onAnswer
    self.history = history
    self.records = records
    self.actions = actions
    self.launcher = launcher
    self.preferences = preferences
    self.notices = notices
    self.failures = failures
  }

  func answer(_ click: Click, in state: AppState) async throws {
    let now = clock.uptime
    recent.removeAll { now - $0.time > Self.echoWindow }
    // Desktops deliver some clicks twice. A command that is typed twice is meant twice.
    if click.origin != .command,
      recent.contains(where: { $0.id == click.id && $0.action == click.action })
    {
      return
    }
    recent.append((click.id, click.action, now))
    var title: String?
    do {
      if let item = try click.id.flatMap(history.subject(id:)) {
        title = item.shortTitle
        try await answer(click, on: item, in: state)
      } else {
        try await answerForList(click)
      }
    } catch AgentError.unknownItem {
      if click.origin == .desktop, click.action != .markRead {
        tellOfFailure(
          to: title, "It is no longer in the history.",
          shownAs: localized("It is no longer in the history."))
      }
      throw AgentError.unknownItem
    } catch {
      if error is DatabaseError { failures.report(error, while: "answering a click") }
      tellOfFailure(to: title, "\(error)")
      throw error
    }
  }

  private func answer(_ click: Click, on item: any Subject, in state: AppState) async throws {
    let lastSeen = try history.lastSequence()
    switch click.action {
    case .markRead: return try history.markRead([item])
    case .link, .custom: return await act(click, on: item, in: state)
    case .open: try await open(item, in: state, activationToken: click.activationToken)
    }
    // A full disk must not turn an opened record into a failure.
    failures.attempt("marking an item as read") {
      try history.markRead([item], through: lastSeen)
    }
  }

  /// Throws nothing, since each failure gets a notice in its own words.
  private func act(_ click: Click, on item: any Subject, in state: AppState) async {
    guard
      let offer = Offer.all(for: item, preferences: preferences).first(where: {
        $0.action == click.action
      })
    else {
      return notices.tellOfClick(
        "click", localized("Could not act on “{title}”", ["title": item.shortTitle]),
        localized("The configuration no longer has this action."))
    }
    let values = ["action": offer.label, "title": item.shortTitle]
    let request = WindowRequest(
      item: item.id, action: offer.name, activationToken: click.activationToken)
    if case .configured(let action) = offer, action.needsDialogue {
      if await showInWindow(request) { return }
      let command = ["command": "ckbell act \(item.id.prefix(12)) \(action.name)"]
      let need =
        action.question == nil
        ? localized("A deletion must be confirmed. In a terminal, run: {command}", command)
        : localized("This action asks for text. In a terminal, run: {command}", command)
      return notices.tellOfClick("click", localized("{action}: “{title}”", values), need)
    }
    do {
      try await actions.perform(
        offer, on: item, .init(activationToken: click.activationToken))
      try onAnswer(.acted(on: item, action: offer.name))
    } catch {
      if case AgentFault.noClipboard = error, await showInWindow(request) { return }
      Log.warning("\(item.subscriptionName): \(offer.name) failed: \(error)", account: item.account)
      notices.tellOfClick("click", localized("{action}: “{title}” failed", values), "\(error)")
      // The newer record is the answer, and the item stays unread whether or not that opens.
      if case AgentError.conflict = error {
        try? await open(item, in: state, activationToken: click.activationToken)
      }
    }
  }

  /// Opening a list marks nothing as read.
  private func answerForList(_ click: Click) async throws {
    guard let id = click.id else {
      if await showInWindow(WindowRequest(activationToken: click.activationToken)) { return }
      let total = try history.unreadCount()
      let title =
        total == 0
        ? localized("Nothing is unread")
        : localized("Unread: {count} change", plural: "Unread: {count} changes", count: total)
      let page = ListPage(
        title: title, items: try history.newestUnread(limit: ListPage.limit), total: total)
      try await launcher.open(
        page.html, named: "unread", for: nil, activationToken: click.activationToken)
      return
    }
    guard try history.isSummary(id: id) else { throw AgentError.unknownItem }
    guard click.action != .markRead else {
      var filter = ItemFilter(includesRead: false)
      filter.summary = id
      return try await history.markRead(filter)
    }
    if await showInWindow(WindowRequest(summary: id, activationToken: click.activationToken)) {
      return try onAnswer(.openedSummary(id: id))
    }
    let unread = try history.unreadCount(inSummary: id)
    let items = try history.newest(inSummary: id, unreadOnly: unread > 0, limit: ListPage.limit)
    let total = max(unread, items.count)
    let page = ListPage(title: BannerComposer.headline(count: total), items: items, total: total)
    try await launcher.open(page.html, named: id, for: nil, activationToken: click.activationToken)
    try onAnswer(.openedSummary(id: id))
  }

  private func open(_ item: any Subject, in state: AppState, activationToken token: String?)
    async throws
  {
    let handler = preferences.rules(for: item).handler
    if handler == nil, let link = item.hints.link {
      try await launcher.open(link, activationToken: token)
      return try onAnswer(.opened(item, with: link))
    }
    if handler == nil, await showInWindow(WindowRequest(item: item.id, activationToken: token)) {
      return try onAnswer(.opened(item, with: WindowRequest.program))
    }
    let current = try await fetch(item)
    guard let record = current.record, let handler else {
      var page = RecordPage(item: item, record: current.record, isStale: current.isStale)
      if let record = current.record {
        page.references = await records.linkedRecords(of: record, from: item).mapValues(\.record)
        page.jpegCopies = await launcher.cache.jpegCopies(in: record)
      }
      if let browser = Application(defaultFor: "text/html") {
        try await page.lendFiles(to: browser)
      }
      let url = try await launcher.open(
        page.html, named: item.id, for: item, activationToken: token)
      records.noteShowing(current, of: item)
      return try onAnswer(.opened(item, with: url))
    }
    try current.checkFiles(named: handler.templates)
    let input = try HandlerInput(
      record, of: item, purpose: "open", state: state, isStale: current.isStale,
      activationToken: token,
      references: try await records.references(handler.templates, of: record, for: item),
      cache: launcher.cache)
    switch handler {
    case .url(let template):
      try await launcher.open(template, with: input)
      try onAnswer(.opened(item, with: "handler-url"))
    case .command(let command):
      supervise(try input.run(command), program: command.program, for: item)
      try onAnswer(.opened(item, with: command.program))
    }
  }

  private func showInWindow(_ request: WindowRequest) async -> Bool {
    await viewer?.show(request, choice: preferences.settings.agent.viewer) ?? false
  }

  private func fetch(_ item: any Subject) async throws -> RecordService.Current {
    let key = "download " + item.id
    var files: (done: Int, total: Int)?
    let reporter = spawn { [self] in
      while true {
        await clock.sleep(for: Self.progressDelay)
        guard !Task.isCancelled else { return }
        let detail =
          files.map {
            localized(
              "Downloading file {done} of {all}.",
              ["done": String($0.done + 1), "all": String($0.total)])
          }
          ?? localized("Waiting for the server.")
        notices.update(key, localized("Opening “{title}”", ["title": item.shortTitle]), detail)
      }
    }
    defer {
      reporter.cancel()
      notices.clear(key)
    }
    let current = try await records.current(of: item) { files = ($0, $1) }
    if let failure = current.fileFault {
      notices.tellOfClick(
        "asset", localized("A file of “{title}” is missing", ["title": item.shortTitle]),
        "\(failure)")
    }
    return current
  }

  private func supervise(_ process: Subprocess, program: String, for item: any Subject) {
    process.moveToScope()
    handlerCount += 1
    let started = clock.uptime
    spawn { [self] in
      defer { handlerCount -= 1 }
      // Only a cancellation fails the wait.
      guard let outcome = try? await process.wait(), outcome != .exited(0) else { return }
      tellOfFailure(to: item.shortTitle, "The handler \(program) \(outcome).")
      // A handler that fails at once has shown the user nothing.
      guard clock.uptime - started < launchPatience else { return }
      failures.attempt("marking an item as unread") { try history.markUnread([item]) }
    }
  }

  /// - Parameter translation: Of `reason`, which the log keeps in English.
  private func tellOfFailure(
    to title: String?, _ reason: String, shownAs translation: String? = nil
  ) {
    Log.warning(
      "a click failed: " + EventLog.current.mask.apply(toProse: reason, hiding: .contents))
    let heading =
      title.map { localized("Could not open “{title}”", ["title": $0]) }
      ?? localized("Could not open the notification")
    notices.tellOfClick("click", heading, translation ?? reason)
  }
}

extension Subject {
  fileprivate var shortTitle: String { localizedTitle.shortened(to: 80) }
}
