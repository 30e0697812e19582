import CloudKitModel
import Configuration
import Platform

/// A record in one state.
struct Change {
  let address: RecordAddress
  let record: Record
  /// The record as JSON.
  let copy: String?
  let tag: String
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

/// How items come to be. All of this belongs inside ``Inbox/commit(_:)``.
extension Inbox {
  func add(
    _ change: Change, reason: ChangeReason, for watch: Watch, _ circumstances: Circumstances,
    isExisting: Bool = false
  ) throws {
    guard try !isSpent(watch) else { return }
    let settings = watch.settings
    let caption = Caption(
      settings: settings, alert: circumstances.alert,
      values: Template.Values(
        address: change.address, record: change.record, reason: reason, subscription: settings.name)
    )
    let item = Item(
      id: newItemID(), profile: watch.profile.id, account: watch.profile.account,
      subscription: settings.name,
      isConfigured: true, kind: settings.source.kind.rawValue, reason: reason,
      key: change.address.key(in: watch.profile),
      tag: change.tag, address: change.address, recordType: change.record.type,
      title: caption.title,
      body: caption.body, wording: caption.wording, traits: circumstances.alert?.traits ?? Traits(),
      receivedAt: clock.now, isSilent: settings.isSilent || isExisting,
      isMissed: circumstances.isMissed,
      isRead: isExisting || circumstances.isRetraction, stage: .waiting)
    let isNew = try insert(
      item, watch: watch.id, copy: change.copy, runsCommand: settings.onChange != nil)
    if isNew, settings.firesOnce, !isExisting {
      try database.run("UPDATE watches SET spent = 1 WHERE id = \(watch.id)")
    }
  }

  /// Adds an alert of one of the app's own subscriptions, with its record if that could be had.
  package func mirror(_ pushed: PushedAlert, record: Record?, in profile: Profile) throws {
    let tag = record?.version ?? (pushed.reason == .deleted ? "deleted" : Self.randomID())
    try insert(
      item(for: pushed, record: record, tag: tag, in: profile, wording: .pushed), watch: nil,
      copy: record?.json.serialized)
  }

  /// Shows a push's own text while its record is looked up, unless the record has a banner.
  package func standIn(_ pushed: PushedAlert, for watch: Watch) throws {
    let item = item(for: pushed, record: nil, tag: "", in: watch.profile, wording: .provisional)
    guard try !watch.settings.isSilent && !isSpent(watch) && unreadItems(key: item.key).isEmpty
    else { return }
    try insert(item, watch: nil, copy: nil)
  }

  /// Withdraws the stand-ins that no item has replaced.
  package func retireStandIn(at address: RecordAddress, in profile: Profile) throws {
    try database.run(
      "UPDATE items SET read = 1, tag = id WHERE key = \(address.key(in: profile)) AND tag = ''")
  }

  package static func randomID() -> String { [UInt8].random(count: 12).hexadecimal }

  /// 72 random bits after a coarse time, which keeps a backlog's ids together in their index.
  private func newItemID() -> String {
    let time = [22, 14, 6].map { UInt8(truncatingIfNeeded: clock.now.milliseconds >> $0) }
    return (time + .random(count: 9)).hexadecimal
  }

  private func item(
    for pushed: PushedAlert, record: Record?, tag: String, in profile: Profile,
    wording: Item.Wording
  ) -> Item {
    let id = newItemID()
    let values = Template.Values(
      address: pushed.address, record: record, reason: pushed.reason,
      subscription: pushed.subscription)
    let caption = Caption(settings: nil, alert: pushed.alert, values: values)
    return Item(
      id: id, profile: profile.id, account: profile.account, subscription: pushed.subscription,
      isConfigured: wording == .provisional, kind: pushed.kind, reason: pushed.reason,
      key: pushed.address?.key(in: profile) ?? id, tag: tag, address: pushed.address,
      recordType: record?.type,
      title: caption.title, body: caption.body, wording: wording, traits: pushed.alert.traits,
      receivedAt: clock.now, isSilent: false, isMissed: false, isRead: false, stage: .waiting)
  }

  /// Keeps one rule true: a record's unread items are all about its latest change.
  @discardableResult
  private func insert(_ draft: Item, watch: Int64?, copy: String?, runsCommand: Bool = false) throws
    -> Bool
  {
    var item = draft
    let latest = try items(
      where: "key = \(item.key) AND NOT silent ORDER BY +sequence DESC LIMIT 1"
    ).first
    let twin = latest.flatMap { !item.isSilent && isSameChange($0, item) ? $0 : nil }
    if let twin {
      item.isRead = item.isRead || twin.isRead
      if twin.wording == .provisional { item.traits.isQuiet = true }
    }
    if item.isSilent { item.stage = .unannounced }
    let added = try database.run(
      """
      INSERT OR IGNORE INTO items (id, profile, watch, subscription, kind, reason, key, tag, address, type,
        title, body, rank, traits, received, silent, missed, read, stage, command)
      VALUES (\(item.id), \(item.profile), \(watch), \(item.subscription), \(item.kind), \(item.reason?.rawValue),
        \(item.key), \(item.tag), \(item.address?.json), \(item.recordType), \(item.title), \(item.body),
        \(item.wording.rawValue), \(item.traits.json), \(item.receivedAt), \(item.isSilent), \(item.isMissed),
        \(item.isRead), \(item.stage.rawValue), \(runsCommand))
      """)
    guard added > 0 else { return false }
    item.sequence = database.lastRowID
    if let copy { try database.run("INSERT INTO copies VALUES (\(item.sequence), \(copy))") }
    if item.isSilent || latest != nil && (twin == nil || twin?.wording == .provisional) {
      try database.run(
        """
        UPDATE items SET read = 1 WHERE key = \(item.key) AND sequence < \(item.sequence) AND NOT read
          AND silent = \(item.isSilent) AND (NOT silent OR watch = \(watch))
        """)
    }
    if item.wording != .provisional { uncommitted.append(item) }
    return true
  }

  private func isSameChange(_ earlier: Item, _ item: Item) -> Bool {
    let isRecent = item.receivedAt - earlier.receivedAt < .seconds(60)
    // A stand-in that nothing replaced in time must not swallow the record's next change.
    guard earlier.wording != .provisional else { return earlier.tag.isEmpty && isRecent }
    guard earlier.subscription != item.subscription else { return false }
    guard earlier.reason == .deleted, item.reason == .deleted else {
      return earlier.tag == item.tag
    }
    // A deletion is tagged with the last state seen. Without one, only time tells two apart.
    return isRecent || earlier.tag == item.tag && item.tag.trimmed != "deleted"
  }
}
