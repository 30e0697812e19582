import CloudKitModel
import Configuration
import Inbox
import Platform
import Rendering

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
  let ledger: Ledger
  private let profile: Profile
  private let subscriptions: FollowedSubscriptions
  private let references: CaptionReferences.Found
  private let absence: Absence
  private let silence: SilenceMeter
  private let strings: AppStrings
  private let hasWrites: Bool

  init(
    transaction: Transaction, ledger: Ledger, profile: Profile,
    subscriptions: FollowedSubscriptions, references: CaptionReferences.Found, absence: Absence,
    silence: SilenceMeter, strings: AppStrings
  ) throws {
    self.transaction = transaction
    self.ledger = ledger
    self.profile = profile
    self.subscriptions = subscriptions
    self.references = references
    self.absence = absence
    self.silence = silence
    self.strings = strings
    hasWrites = try !ledger.journal.isEmpty(for: profile)
  }

  func alert(from push: PushAlert) -> Alert {
    let lines = [push.subtitle, push.body].compactMap(strings.text(of:))
    return Alert(title: strings.text(of: push.title), body: lines.nonEmpty?.joined(separator: "\n"))
  }

  /// Shows a record's state to every subscription that covers it. `nil` says that it is gone.
  func learn(_ record: Record?, at address: RecordAddress, as origin: Origin = .lookup) throws {
    let entries = origin == .earlier ? try ledger.entries(at: address, in: profile) : [:]
    for subscription in subscriptions.covering(address)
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
    if hasWrites, try transaction.putOffIfWritten(address, in: profile) { return }
    var context = SightingContext()
    context.isMissed = absence.wasMissed(record.modified?.time, by: subscription)
    context.mayPredateBaseline = mayPredateBaseline
    context.mayLag = mayLag
    context.wasPushed = push != nil
    context.references = references.records(
      referredToBy: record, at: address, for: subscription.settings)
    context.participant = references.participant(whoChanged: record, at: address)
    context.alert = alert(for: subscription, record: record, push: push)
    context.isOwnWrite = isOwnWrite
    if zone.isDefault { context.memory = subscription.isListed ? .matchesLast : .shortLived }
    let reason = try transaction.saw(record, at: address, for: subscription.watch, context)
    if reason != nil { silence.noteItem(for: subscription) }
  }

  func sawDeletion(
    of name: String, in zone: ZoneID, for subscription: FollowedSubscription,
    didMatch: Bool = false, isOwnWrite: Bool = false,
    push: PushAlert? = nil
  ) throws {
    let address = RecordAddress(database: subscription.source.database, zone: zone, name: name)
    if hasWrites, try transaction.putOffIfWritten(address, in: profile) { return }
    var context = SightingContext()
    context.isMissed = push == nil && absence.wasMissed(nil, by: subscription)
    context.alert = alert(for: subscription, record: nil, push: push)
    context.isOwnWrite =
      isOwnWrite
    if try transaction.sawDeletion(
      at: address, for: subscription.watch, didMatch: didMatch, context) != nil
    {
      silence.noteItem(for: subscription)
    }
  }

  /// The push's text, or what it would have been, so that a lost push reads no differently.
  private func alert(for subscription: FollowedSubscription, record: Record?, push: PushAlert?)
    -> Alert?
  {
    if let push, push.hasText { return self.alert(from: push) }
    let info =
      subscription.serverState?.subscription?.notificationInfo
      ?? subscription.settings.notificationInfo
    guard info.alertBody != nil || info.alertLocalizationKey != nil else { return nil }
    let alert: JSON = [
      "body": info.alertBody, "loc-key": info.alertLocalizationKey,
      "loc-args": info.alertLocalizationArgs.map { record?[$0]?.readableText ?? "" },
    ]
    return self.alert(from: PushAlert(aps: ["alert": alert]))
  }
}
