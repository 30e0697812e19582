import CloudKitModel
import Configuration
import Inbox
import Platform

/// Hands what the server has shown to the ledger, inside one commit.
@MainLoop
struct Recorder {
  /// How a single record's state came to be known.
  enum Origin {
    case lookup, ownWrite
    /// It has been replaced since.
    case earlier
  }

  let transaction: Transaction
  private let session: Session
  private let hasWrites: Bool

  init(_ session: Session, transaction: Transaction) throws {
    self.session = session
    self.transaction = transaction
    hasWrites = try !session.ledger.journal.isEmpty(for: session.profile)
  }

  var ledger: Ledger { session.ledger }

  /// Shows a record's state to every subscription that covers it. `nil` says that it is gone.
  func learn(_ record: Record?, at address: RecordAddress, as origin: Origin = .lookup) throws {
    let entries = origin == .earlier ? try ledger.entries(at: address, in: session.profile) : [:]
    for subscription in session.subscriptions(covering: address)
    where entries[subscription.id]?.knowsDeletion(of: record) != true {
      guard let record else {
        try sawDeletion(
          of: address.name, in: address.zone, for: subscription, isOwnWrite: origin == .ownWrite)
        continue
      }
      guard subscription.source.hasType(of: record) else { continue }
      if !address.zone.isDefault { _ = try follow(address.zone, for: subscription.watch) }
      try saw(
        record, in: address.zone, for: subscription, mayPredateBaseline: true,
        mayLag: origin == .earlier,
        isOwnWrite: origin == .ownWrite)
    }
  }

  func saw(
    _ record: Record, in zone: ZoneID, for subscription: FollowedSubscription,
    mayPredateBaseline: Bool,
    mayLag: Bool = false, isOwnWrite: Bool = false, push: PushAlert? = nil
  ) throws {
    let address = RecordAddress(
      database: subscription.source.database, zone: zone, name: record.name)
    if hasWrites, try transaction.putOffIfWritten(address, in: session.profile) { return }
    var circumstances = Circumstances()
    circumstances.isMissed = session.wasMissed(record.modified?.time, by: subscription)
    circumstances.mayPredateBaseline = mayPredateBaseline
    circumstances.mayLag = mayLag
    circumstances.wasPushed = push != nil
    circumstances.references = session.references.records(
      referredToBy: record, at: address, for: subscription.settings)
    circumstances.participant = session.references.participant(whoChanged: record, at: address)
    circumstances.alert = alert(for: subscription, record: record, push: push)
    circumstances.isOwnWrite = isOwnWrite
    if zone.isDefault { circumstances.memory = subscription.isListed ? .matchesLast : .shortLived }
    let reason = try transaction.saw(record, at: address, for: subscription.watch, circumstances)
    if reason != nil { session.noteItem(for: subscription) }
  }

  func sawDeletion(
    of name: String, in zone: ZoneID, for subscription: FollowedSubscription,
    didMatch: Bool = false, isOwnWrite: Bool = false,
    push: PushAlert? = nil
  ) throws {
    let address = RecordAddress(database: subscription.source.database, zone: zone, name: name)
    if hasWrites, try transaction.putOffIfWritten(address, in: session.profile) { return }
    var circumstances = Circumstances()
    circumstances.isMissed = push == nil && session.wasMissed(nil, by: subscription)
    circumstances.alert = alert(for: subscription, record: nil, push: push)
    circumstances.isOwnWrite =
      isOwnWrite
    if try transaction.sawDeletion(
      at: address, for: subscription.watch, didMatch: didMatch, circumstances) != nil
    {
      session.noteItem(for: subscription)
    }
  }

  /// The push's text, or what it would have been, so that a lost push reads no differently.
  private func alert(for subscription: FollowedSubscription, record: Record?, push: PushAlert?)
    -> Alert?
  {
    if let push, push.hasText { return session.alert(from: push) }
    let info =
      subscription.serverState?.subscription?.notificationInfo
      ?? subscription.settings.notificationInfo
    guard info.alertBody != nil || info.alertLocalizationKey != nil else { return nil }
    let alert: JSON = [
      "body": info.alertBody, "loc-key": info.alertLocalizationKey,
      "loc-args": info.alertLocalizationArgs.map { record?[$0]?.readableText ?? "" },
    ]
    return session.alert(from: PushAlert(aps: ["alert": alert]))
  }
}

extension Session {
  /// How many sightings go into one commit, so that the agent stays responsive between two.
  static let sliceSize = 250

  func commit<Value>(_ body: (Recorder) throws -> Value) throws -> Value {
    try ledger.commit { try body(Recorder(self, transaction: $0)) }
  }

  /// Records `elements` in slices. `last` joins the last one.
  func commit<Element>(
    _ elements: [Element], seenBy subscriptions: Int,
    each record: (Element, Recorder) throws -> Void, last: (Recorder) throws -> Void = { _ in }
  ) async throws {
    let slices = elements.batches(of: max(1, Self.sliceSize / subscriptions)).nonEmpty ?? [[]]
    for (index, slice) in slices.enumerated() {
      if index > 0 { await MainLoop.yield() }
      try commit { recorder in
        for element in slice { try record(element, recorder) }
        if index == slices.count - 1 { try last(recorder) }
      }
    }
  }

  func alert(from push: PushAlert) -> Alert {
    let lines = [push.subtitle, push.body].compactMap(strings.text(of:))
    return Alert(title: strings.text(of: push.title), body: lines.nonEmpty?.joined(separator: "\n"))
  }
}
