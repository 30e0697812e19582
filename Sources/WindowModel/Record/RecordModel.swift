import AgentAPI
import CloudKitModel
import Platform
import Rendering
import Vocabulary

/// The record that is open: drawn from its stored copy at once, refreshed behind that, and kept current.
@MainLoop
package final class RecordModel {
  package enum Download: Sendable, Equatable {
    case running(bytes: Int)
    case done(path: String)
    case failed(String)
  }

  /// A record from which the user has gone on to another.
  private struct Step {
    let id: String
    let title: String?
  }

  /// When a search for referrers that has failed is made again.
  private static let retryDelay = Duration.seconds(10)
  /// Only a row on which the user rests is worth a request to the server.
  private static let rest = Duration.milliseconds(250)
  /// A larger file waits for a click.
  private static let unaskedLimit: Int64 = 4 << 20

  var onChange: () -> Void = {}
  /// The item is no longer in the history, or is hidden by a sign-out.
  var onVanish: (_ id: String) -> Void = { _ in }
  /// Somebody else has changed the texts of these fields, while the record was open.
  var onOthersText: (_ fields: [String]) -> Void = { _ in }
  /// Whether a version is one that this window has written, or may be.
  var isOwn: (_ recordKey: String, _ changeTag: String?) -> Bool = { _, _ in false }

  /// Of the item, the row, or the record that has been reached from it.
  package private(set) var id: String?
  package private(set) var content: RecordContent?

  package private(set) var reply: RecordReply?
  package private(set) var downloads: [FileAddress: Download] = [:]
  /// Those that have come so far, without their fields.
  package private(set) var referrers: [Referrer] = []

  private let agent: any AgentLink
  private let clock: any Timekeeper
  private let views: ViewLink
  private var title: String?
  private var trail: [Step] = []
  private var relations: [Relation] = []
  /// Why some referrers may be missing.
  private var referrersProblem: String?
  /// The version that was shown before somebody else's edit.
  private var earlier: Record?
  private var isOutOfReach = false
  private var hasRested = false
  private var hasAskedForReferrers = false
  private var loading: Task<Void, Never>?
  /// Outlasts a reading of the stored copy, which any change to a list prompts.
  private var fetching: Task<Void, Never>?
  private var following: Task<Void, Never>?
  private var transfers: [FileAddress: Task<Void, Never>] = [:]

  init(agent: any AgentLink, clock: any Timekeeper, views: ViewLink) {
    self.agent = agent
    self.clock = clock
    self.views = views
  }

  /// Whether the pane shows another record than the item's own.
  package var isAway: Bool { !trail.isEmpty }

  /// In a zone that cannot be read whole, only types that ckbell has met are searched for referrers.
  package var mayLackReferrers: Bool {
    hasAskedForReferrers && referrers.isEmpty && !isAway
      && reply?.source.map { $0.zone == nil } == true
  }

  package var threads: [RecordThread] {
    let isGone = reply?.isGone ?? true
    let open = isGone ? [] : relations
    let left = referrers.filter { !(isGone && $0.cascades) }
    return (left.map(\.type) + open.map(\.recordType)).distinct.map { type in
      RecordThread(
        type: type, members: left.filter { $0.type == type },
        relation: open.first { $0.recordType == type })
    }
  }

  /// Of the item or the row, wherever the user has gone from there.
  var startID: String? { trail.first?.id ?? id }

  /// - Parameter row: What is known until the agent has answered.
  func open(_ id: String?, row: ListRow?) {
    trail = []
    show(id, titled: row?.title, after: Self.rest)
  }

  private func show(_ id: String?, titled title: String?, after delay: Duration) {
    for task in Array(transfers.values) + [loading, fetching, following].compactMap(\.self) {
      task.cancel()
    }
    self.id = id
    self.title = title
    reply = nil
    earlier = nil
    referrers = []
    relations = []
    referrersProblem = nil
    hasAskedForReferrers = false
    fetching = nil
    downloads = [:]
    transfers = [:]
    isOutOfReach = false
    hasRested = false
    content = id.map { _ in RecordContent(title: title ?? "") }
    onChange()
    refresh(after: delay, waitsForRest: false)
  }

  /// Reads the stored copy, and then after `delay` the server's; only the stored one with no delay.
  @discardableResult
  package func refresh(after delay: Duration?, waitsForRest: Bool = true) -> Task<Void, Never>? {
    guard let id else { return nil }
    let delay = hasRested || !waitsForRest ? delay : Self.rest
    loading?.cancel()
    let reading = load(id) { [self] in
      try await take(agent.record(id, .stored), isFromServer: false)
    }
    loading = reading
    guard let delay else { return reading }
    fetching?.cancel()
    let fetch = load(id) { [self] in
      await reading.value
      await clock.sleep(for: delay)
      try await take(agent.record(id, .fields), isFromServer: true)
    }
    fetching = load(id) { [self] in
      await fetch.valueForwardingCancellation
      try Task.checkCancellation()
      try await loadReferrers(of: id)
    }
    return fetch
  }

  private func load(_ id: String, _ body: @escaping @MainLoop () async throws -> Void) -> Task<
    Void, Never
  > {
    spawn { [self] in
      do { try await body() } catch {
        guard !Task.isCancelled else { return }
        if error as? AgentError == .unknownItem {
          if goBack() { return views.tell(of: error) }
          onVanish(id)
          return open(nil, row: nil)
        }
        if !AgentError(error).meansNoAgent { views.tell(of: error) }
      }
    }
  }

  /// Asks once, unless they are known. What fails leaves them unknown.
  func findReferrers() async {
    guard let id, referrers.isEmpty else { return }
    try? await readReferrers(of: id)
  }

  private func readReferrers(of id: String) async throws {
    var found: [Referrer] = []
    var relations: [Relation] = []
    var page = ReferrersPage()
    var problem: String?
    repeat {
      page = try await agent.referrers(of: id, after: page.cursor)
      try Task.checkCancellation()
      found += page.rows.map { Referrer($0, to: reply) }
      relations += page.relations
      problem = problem ?? page.problem
    } while page.cursor != nil
    guard self.id == id else { return }
    referrers = found.sorted { $0.createdAt?.milliseconds ?? 0 < $1.createdAt?.milliseconds ?? 0 }
    self.relations = relations
    referrersProblem = problem
    hasAskedForReferrers = true
    redraw()
  }

  /// Goes on until the server has told of them all.
  private func loadReferrers(of id: String) async throws {
    while true {
      try await readReferrers(of: id)
      // An account that is out of reach says when it is back.
      guard referrersProblem != nil, !isOutOfReach else { return }
      await clock.sleep(for: Self.retryDelay)
    }
  }

  func handle(_ signal: AgentSignal) {
    switch signal {
    case .item(let item) where item.recordKey == reply?.item.recordKey:
      // The new title tells of the same record.
      refresh(after: item.reason == .deleted ? .zero : nil)
    case .itemsChanged(let ids, let state)
    where state != .read && state != .unread && ids.contains { $0 == id }:
      refresh(after: state == .superseded ? nil : .zero)
    case .recordsChanged, .configurationChanged, .itemsReset: refresh(after: nil)
    case .accountChanged(let account)
    where isOutOfReach && [.connected, .polling].contains(account.state): refresh(after: .zero)
    case .downloadProgress(let file, let bytes) where transfers[file] != nil:
      downloads[file] = .running(bytes: bytes)
      onChange()
    default: break
    }
  }

  private func take(_ incoming: RecordReply, isFromServer: Bool) throws {
    try Task.checkCancellation()
    var fresh = incoming
    if isFromServer {
      isOutOfReach = fresh.isStale && !fresh.isGone
      hasRested = true
    }
    if !isFromServer, let shown = reply {
      // The store may trail what the server has shown, and knows no references.
      let stored = fresh.record?.modified?.time.milliseconds ?? .min
      let known = shown.record?.modified?.time.milliseconds ?? .min
      if stored <= known {
        fresh.record = shown.record
        fresh.isGone = shown.isGone
      }
      fresh.references = shown.references
      fresh.people = shown.people
      fresh.typeFields = shown.typeFields
    }
    // The store lets go of a record that this window has deleted.
    if fresh.isGone, fresh.record?.changeTag == nil { fresh.record = reply?.record ?? fresh.record }
    if let old = reply?.record, let new = fresh.record, old.changeTag != new.changeTag {
      earlier = isOwn(fresh.item.recordKey, new.changeTag) ? nil : earlier ?? old
      let texts = new.displayFields.filter { $0.value.string != nil && $0.value != old[$0.name] }
        .map(\.name)
      if earlier != nil, !texts.isEmpty { onOthersText(texts) }
      // A row's title may be of the version before.
      if title == RecordContent.title(of: old) { title = RecordContent.title(of: new) }
    }
    reply = fresh
    redraw()
  }

  private func redraw() {
    guard let reply else { return }
    let old = content?.files ?? []
    content = RecordContent(reply, title: title, isAway: isAway, since: earlier)
    content?.warnings.insert(contentsOf: warnings(about: reply), at: 0)
    for file in content?.files ?? [] {
      if old.contains(where: {
        $0.address == file.address && $0.asset.checksum != file.asset.checksum
      }) {
        cancelDownload(file.address)
      }
      if let path = file.asset.downloadPath { downloads[file.address] = .done(path: path) }
      let isSmall = file.asset.size.map { $0 <= Self.unaskedLimit } ?? true
      if hasRested, !isOutOfReach, isSmall, file.asset.downloadURL != nil,
        downloads[file.address] == nil
      {
        download(file.address)
      }
    }
    onChange()
  }

  private func warnings(about reply: RecordReply) -> [String] {
    if reply.isGone { return [localized("This record has been deleted. This is its last copy.")] }
    var warnings: [String] = []
    if earlier != nil { warnings.append(localized("This record has changed since you opened it.")) }
    if isOutOfReach {
      warnings.append(localized("ckbell could not refresh this copy, so it may be out of date."))
    } else if let referrersProblem {
      warnings.append(
        localized(
          "Related records may be missing. ckbell keeps trying: {reason}",
          ["reason": referrersProblem]))
    }
    return warnings
  }

  // MARK: Other records

  package func follow(_ field: String) {
    guard let id else { return }
    following?.cancel()
    following = spawn { [self] in
      do {
        let away = try await agent.record(id, following: [field], .fields)
        try Task.checkCancellation()
        go(to: away.id ?? id, titled: away.record.map(RecordContent.title(of:)))
      } catch {
        if !Task.isCancelled { views.tell(of: error) }
      }
    }
  }

  package func show(referrer: Referrer) { go(to: referrer.id, titled: referrer.title) }

  private func go(to other: String, titled otherTitle: String?) {
    guard let id else { return }
    trail.append(Step(id: id, title: title))
    show(other, titled: otherTitle, after: .zero)
  }

  /// Returns whether there was a record to come back from.
  func goBack() -> Bool {
    guard let step = trail.popLast() else { return false }
    show(step.id, titled: step.title, after: .zero)
    return true
  }

  // MARK: Files

  package func download(_ file: FileAddress) {
    guard transfers[file] == nil else { return }
    downloads[file] = .running(bytes: 0)
    transfers[file] = spawn { [self] in
      let outcome = await Result(awaiting: { try await agent.download(file) })
      guard !Task.isCancelled else { return }
      switch outcome {
      case .success(let path): downloads[file] = .done(path: path)
      case .failure(let error): downloads[file] = .failed("\(error)")
      }
      transfers[file] = nil
      onChange()
    }
    onChange()
  }

  package func cancelDownload(_ file: FileAddress) {
    transfers.removeValue(forKey: file)?.cancel()
    downloads[file] = nil
    onChange()
  }
}
