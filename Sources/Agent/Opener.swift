import CloudKitModel
import Configuration
import Desktop
import Inbox
import Platform

/// Answers a click: with the record, with its last copy, or with a notice that says why not.
@MainLoop
final class Opener {
  private static let echoWindow = Duration.seconds(2)
  private static let fetchPatience = Duration.seconds(5)

  /// Called with the item and what was opened for it.
  var onOpen: (Item, String) -> Void = { _, _ in }
  private let context: AgentContext
  private var recent: [(id: String?, action: BannerAction, time: Duration)] = []
  /// The handlers that are running.
  private(set) var handlerCount = 0

  private var inbox: Inbox { context.inbox }

  init(context: AgentContext) { self.context = context }

  func answer(_ click: Click, in state: AppState) async throws {
    let now = context.clock.uptime
    recent.removeAll { now - $0.time > Self.echoWindow }
    // Desktops deliver some clicks twice. A command that is typed twice is meant twice.
    if click.origin != .command,
      recent.contains(where: { $0.id == click.id && $0.action == click.action })
    {
      return
    }
    recent.append((click.id, click.action, now))
    let item = try click.id.flatMap(inbox.item(id:))
    let list = try item == nil ? list(for: click.id) : nil
    guard item != nil || list != nil else {
      if click.origin == .desktop, click.action != .markRead {
        tellOfFailure(to: "the notification", "It is no longer in the history.")
      }
      throw UnknownItem()
    }
    if let id = click.id {
      // A full disk must not keep a record from opening.
      do { try inbox.markRead(id: id) } catch {
        context.report(error, while: "marking an item as read")
      }
    }
    let environment = Handover.environment(activationToken: click.activationToken)
    do {
      switch (click.action, item) {
      case (.markRead, _): break
      case (.link(let index), let item?) where item.traits.buttons.indices.contains(index):
        try await Applications.open(item.traits.buttons[index].url, environment: environment)
      case (_, let item?): try await open(item, in: state, activationToken: click.activationToken)
      case (_, nil):
        if let list {
          _ = try await open(list.html, named: click.id ?? "unread", environment: environment)
        }
      }
    } catch {
      tellOfFailure(to: item?.title ?? "the list", "\(error)")
      throw error
    }
  }

  private func list(for id: String?) throws -> ListPage? {
    guard let id else {
      let (items, total) = (try inbox.newestUnread(limit: ListPage.limit), try inbox.unreadCount())
      return ListPage(
        title: total == 0
          ? "Nothing is unread" : "Unread: " + BannerComposer.headline(count: total), items: items,
        total: total)
    }
    let total = try inbox.tally(ofSummary: id, unreadOnly: false).total
    guard total > 0 else { return nil }
    return ListPage(
      title: BannerComposer.headline(count: total),
      items: try inbox.items(inSummary: id, limit: ListPage.limit), total: total)
  }

  private func open(_ item: Item, in state: AppState, activationToken: String?) async throws {
    let environment = Handover.environment(activationToken: activationToken)
    let handler = context.rules(for: item).handler
    if handler == nil, let link = item.traits.link {
      try await Applications.open(link, environment: environment)
      return onOpen(item, link)
    }
    let (record, isStale) = try await currentRecord(of: item)
    guard let record, let handler else {
      let page = RecordPage(item: item, record: record, isStale: isStale)
      return onOpen(item, try await open(page.html, named: item.id, environment: environment))
    }
    let handover = try Handover(
      record, of: item, purpose: "open", state: state, isStale: isStale,
      activationToken: activationToken, cache: context.cache)
    switch handler {
    case .url(let template):
      try await handover.open(template)
      onOpen(item, "handler-url")
    case .command(let command):
      supervise(try handover.run(command), program: command.program, for: item)
      onOpen(item, command.program)
    }
  }

  /// The record as it is now, with its assets, or else the last copy. Some alerts name no record.
  private func currentRecord(of item: Item) async throws -> (Record?, isStale: Bool) {
    guard let address = item.address else { return (nil, false) }
    let lastCopy = try inbox.lastCopy(of: item)
    var fresh: Record?
    do {
      fresh = try await context.clock.withDeadline(Self.fetchPatience) {
        try await self.context.feed(for: item).fetch(address, lastCopy: lastCopy)
      }
      guard fresh != nil || item.reason == .deleted else { throw RecordGone() }
    } catch  where !(error is RecordGone) {
      Log.warning("\(item.subscription): opening the last copy: \(error)")
    }
    if let fresh, fresh.version != lastCopy?.version {
      do { try inbox.keep(fresh, for: item) } catch {
        context.report(error, while: "keeping a copy")
      }
    }
    let record = fresh ?? lastCopy ?? Record(name: address.name, type: item.recordType)
    let (located, failure) = await context.cache.withAssets(
      record, of: item, download: fresh == nil ? nil : context.download(for: item))
    if let failure {
      context.notices.tell("asset", "A file of “\(item.title)” is missing", "\(failure)")
    }
    return (located, fresh == nil)
  }

  private func open(_ page: HTML, named name: String, environment: [String: String]) async throws
    -> String
  {
    let url = Files.url(of: try context.cache.write(Array(page.markup.utf8), named: name + ".html"))
    try await Applications.open(url, environment: environment)
    return url
  }

  private func supervise(_ process: Subprocess, program: String, for item: Item) {
    handlerCount += 1
    spawn { [self] in
      defer { handlerCount -= 1 }
      guard let outcome = try? await process.wait(), outcome != .exited(0) else { return }
      tellOfFailure(to: item.title, "The handler \(program) \(outcome).")
    }
  }

  private func tellOfFailure(to title: String, _ reason: String) {
    Log.warning("a click failed: \(reason)")
    context.notices.tell("click", "Could not open “\(title.shortened(to: 80))”", reason)
  }
}

private struct RecordGone: Error, CustomStringConvertible {
  var description: String { "The record is gone: it has been deleted." }
}
