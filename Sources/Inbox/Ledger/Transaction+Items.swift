import CloudKitModel
import Configuration
import Diagnostics
import Platform
import Rendering
import Vocabulary

/// A record in one state.
struct Change {
  let address: RecordAddress
  let record: Record
  let version: Int64
  let tag: String
  let time: Timestamp?
  /// For an edit: the version before it, if the store has that.
  var previous: Record?
}

/// An alert that is shown as it came, because no watch speaks for it or none has yet.
package struct PushedAlert: Sendable {
  package var subscription: String
  package var kind: String
  package var reason: ChangeReason?
  package var address: RecordAddress?
  package var alert: Alert

  package init(
    subscription: String, kind: String, reason: ChangeReason?, address: RecordAddress?, alert: Alert
  ) {
    self.subscription = subscription
    self.kind = kind
    self.reason = reason
    self.address = address
    self.alert = alert
  }
}

/// How items come to be.
extension Transaction {

  /// Returns whether an item was made.
  @discardableResult
  func add(
    _ change: Change, reason: ChangeReason, for watch: Watch, _ context: SightingContext,
    isExisting: Bool = false
  ) throws -> Bool {
    guard try !isSpent(watch) else {
      store.release(version: change.version)
      store.log(
        .ignored, "fires-once has fired already",
        about: Event.Subject(subscription: watch.settings.name, recordName: change.address.name),
        account: watch.profile.account)
      return false
    }
    let settings = watch.settings
    var values = Template.Values(
      address: change.address, record: change.record, reason: reason, subscription: settings.name)
    values.references = context.references
    var hints = context.alert?.hints ?? DisplayHints()
    if let previous = change.previous {
      hints.changes =
        Edit(from: previous, to: change.record, ignoring: settings.ignoredFields).summary.nonEmpty
      hints.keepFields(of: previous, changedIn: change.record)
    }
    // A deleted record names only the last to edit it.
    if reason != .deleted {
      hints.user =
        try isUser(change.record.modified?.user, of: watch.profile)
        ? "you" : context.participant
    }
    values.variables[.changes] = hints.changes
    values.variables[.user] = hints.user
    let caption = Caption(settings: settings, alert: context.alert, values: values)
    hints.about = caption.about
    hints.typeName = change.record.displayType
    let isBookkeeping =
      settings.source.recordType == nil && Dialect.isBookkeeping(type: change.record.type)
    let closure: ItemState? =
      if isExisting { .read } else if context.isRetraction { .withdrawn } else { nil }
    let item = Item(
      id: newItemID(), profile: watch.profile.id, account: watch.profile.account,
      subscription: try currentName(of: watch),
      isConfigured: true, kind: settings.source.kind.rawValue, reason: reason,
      key: change.address.key(in: watch.profile),
      tag: change.tag, address: change.address, recordType: change.record.type,
      title: caption.title,
      body: caption.body, wording: caption.wording, hints: hints,
      urgency: settings.urgency ?? hints.urgency ?? .normal,
      changedAt: change.time ?? store.serverNow ?? store.clock.now, receivedAt: store.clock.now,
      isSilent: settings.isSilent || isExisting || isBookkeeping, isMissed: context.isMissed,
      closure: closure, stage: .waiting)
    let isNew = try insert(
      item, watch: watch.id, version: change.version, runsCommand: settings.onChange != nil)
    if isNew, settings.firesOnce, !isExisting, !isBookkeeping {
      try database.run("UPDATE watches SET spent = 1 WHERE id = \(watch.id)")
    }
    return isNew
  }

  /// Adds an alert of one of the app's own subscriptions, with its record if that could be had.
  package func mirror(_ pushed: PushedAlert, record: Record?, in profile: Profile) throws {
    let tag = record?.version ?? (pushed.reason == .deleted ? "deleted" : Inbox.randomID())
    let item = item(
      for: pushed, record: record, tag: tag, in: profile, wording: .pushed, urgency: .normal)
    try insert(item, watch: nil, version: record.map { try store.keep($0, key: item.key) })
  }

  /// Shows a push's own text while its record is looked up, unless the record has a banner.
  package func addProvisionalItem(_ pushed: PushedAlert, for watch: Watch) throws {
    let item = item(
      for: pushed, record: nil, tag: Inbox.randomID(), in: watch.profile, wording: .provisional,
      urgency: watch.settings.urgency ?? .normal)
    guard !watch.settings.isSilent, try !isSpent(watch),
      try History(store: store).unreadItems(key: item.key).isEmpty
    else { return }
    try insert(item, watch: nil, version: nil)
  }

  /// Withdraws the provisional items that no item has replaced, also those that the user has read.
  package func withdrawProvisionalItems(at address: RecordAddress, in profile: Profile) throws {
    let isProvisional: SQL = "\(Store.isAbout(address.key(in: profile))) AND wording < 0"
    try store.close(where: isProvisional, as: .withdrawn)
    try database.run(
      "UPDATE items SET closed = 'withdrawn' WHERE \(isProvisional) AND closed = 'read'")
  }

  /// Its section may have been renamed while a reply was on its way.
  private func currentName(of watch: Watch) throws -> String {
    try database.first("SELECT name FROM watches WHERE id = \(watch.id)") { $0.optionalText() }
      ?? watch.settings.name
  }

  private func isUser(_ name: String?, of profile: Profile) throws -> Bool {
    guard let name = name?.nonEmpty else { return false }
    return try ["_defaultOwner", "__defaultOwner__"].contains(name)
      || database.first("SELECT user = \(name) FROM profiles WHERE id = \(profile.id)") {
        $0.bool()
      } == true
  }

  /// Whether a `fires-once` subscription has fired.
  private func isSpent(_ watch: Watch) throws -> Bool {
    try watch.settings.firesOnce
      && database.first("SELECT spent FROM watches WHERE id = \(watch.id)") { $0.bool() } == true
  }

  /// 72 random bits after a coarse time, which keeps a backlog's ids together in their index.
  private func newItemID() -> String {
    let time = [22, 14, 6].map { UInt8(truncatingIfNeeded: store.clock.now.milliseconds >> $0) }
    return (time + .random(count: 9)).hexadecimal
  }

  private func item(
    for pushed: PushedAlert, record: Record?, tag: String, in profile: Profile,
    wording: Item.Wording, urgency: Urgency
  ) -> Item {
    let id = newItemID()
    let values = Template.Values(
      address: pushed.address, record: record, reason: pushed.reason,
      subscription: pushed.subscription)
    let caption = Caption(settings: nil, alert: pushed.alert, values: values)
    var hints = pushed.alert.hints
    hints.about = caption.about
    hints.typeName = record?.displayType
    return Item(
      id: id, profile: profile.id, account: profile.account, subscription: pushed.subscription,
      isConfigured: wording == .provisional, kind: pushed.kind, reason: pushed.reason,
      key: pushed.address?.key(in: profile) ?? id, tag: tag, address: pushed.address,
      recordType: record?.type,
      title: caption.title, body: caption.body, wording: wording, hints: hints,
      urgency: urgency,
      changedAt: record?.modified?.time ?? store.serverNow ?? store.clock.now,
      receivedAt: store.clock.now,
      isSilent: false, isMissed: false, closure: nil, stage: .waiting)
  }

  /// Keeps one rule true: a record's unread items are all about its latest change.
  @discardableResult
  private func insert(_ draft: Item, watch: Int64?, version: Int64?, runsCommand: Bool = false)
    throws -> Bool
  {
    var item = draft
    let record = try store.recordID(key: item.key, name: item.address?.name ?? "")
    let latest = item.isSilent ? nil : try latestAnnounceableItem(about: record)
    let twin = latest.flatMap { isSameChange($0, item) ? $0 : nil }
    if let twin {
      // One subscription's withdrawal says nothing of another's item.
      if twin.closure == .read { item.closure = item.closure ?? .read }
      if twin.wording == .provisional { item.hints.isQuiet = true }
    }
    if item.isSilent { item.stage = .unannounced }
    let added = try database.run(
      """
      INSERT OR IGNORE INTO items (id, profile, watch, subscription, kind, reason, key, record, tag, version, address, type,
        title, body, wording, traits, urgency, changed, received, silent, missed, closed, stage, command)
      VALUES (\(item.id), \(item.profile), \(watch), \(item.subscription), \(item.kind), \(item.reason?.rawValue),
        \(item.key), \(record), \(item.tag), \(version), \(item.address?.json), \(item.recordType), \(item.title), \(item.body),
        \(item.wording.rawValue), \(item.hints.json), \(item.urgency.rawValue), \(item.changedAt), \(item.receivedAt), \(item.isSilent),
        \(item.isMissed), \(item.closure?.rawValue), \(item.stage.rawValue), \(runsCommand ? "due" : nil))
      """)
    guard added > 0 else { return false }
    item.sequence = database.lastRowID
    let replacesEarlier = latest != nil && (twin == nil || twin?.wording == .provisional)
    if item.isSilent || replacesEarlier {
      try store.close(
        where:
          "record = \(record) AND +sequence < \(item.sequence) AND silent = \(item.isSilent) AND (NOT silent OR watch = \(watch))",
        as: .superseded)
    }
    // No planner will see these.
    if item.closure == .withdrawn {
      store.log(.ignored, "its sender took it back", about: item.subject, account: item.account)
    } else if item.isSilent {
      store.log(.silent, "it goes to the history alone", about: item.subject, account: item.account)
    } else if item.isRead {
      store.log(
        .duplicate, "it has been read through another subscription", about: item.subject,
        account: item.account)
    }
    store.publish(item.wording == .provisional ? .provisionalItemAdded : .added(item))
    return true
  }

  private func latestAnnounceableItem(about record: Int64) throws -> Item? {
    try store.items(
      using: "INDEXED BY items_by_record",
      where: "record = \(record) AND NOT silent ORDER BY sequence DESC LIMIT 1"
    ).first
  }

  private func isSameChange(_ earlier: Item, _ item: Item) -> Bool {
    let isRecent = item.receivedAt - earlier.receivedAt < .seconds(60)
    // A provisional item that nothing replaced in time must not swallow the record's next change.
    guard earlier.wording != .provisional else { return earlier.closure != .withdrawn && isRecent }
    guard earlier.subscription != item.subscription else { return false }
    guard earlier.reason == .deleted, item.reason == .deleted else {
      return earlier.tag == item.tag
    }
    // A deletion is tagged with the last state seen. Without one, only time tells two apart.
    let namesLastState = item.tag.trimmed != "deleted"
    return isRecent || (namesLastState && earlier.tag == item.tag)
  }
}
