import CloudKitModel
import Configuration
import Inbox
import Platform

/// Hands what a page of results shows to the inbox, inside one commit.
@MainLoop
struct Recorder {
  private let session: Session
  private let ownWrites: Set<String>
  let circumstances: Circumstances

  init(_ session: Session, isMissed: Bool) throws {
    self.session = session
    ownWrites = try session.inbox.receipts(startingWith: OwnWrite.prefix)
    var circumstances = Circumstances()
    circumstances.isMissed = isMissed
    self.circumstances = circumstances
  }

  func saw(
    _ record: Record, in zone: ZoneID, for watch: Watch, mayPredateBaseline: Bool,
    mayLag: Bool = false, push: PushAlert? = nil
  ) throws {
    let address = RecordAddress(database: watch.source.database, zone: zone, name: record.name)
    var circumstances = circumstances
    circumstances.mayPredateBaseline = mayPredateBaseline
    circumstances.mayLag = mayLag
    circumstances.alert = alert(for: watch, record: record, push: push)
    circumstances.isUnannounced = record.modified?.device == session.container.clientID
    if !ownWrites.isEmpty {
      if ownWrites.contains(OwnWrite.receipt(address, tag: record.version)) {
        circumstances.isUnannounced = true
      }
      // The record lives again, so its next deletion is somebody else's.
      let deletion = OwnWrite.receipt(address, tag: nil)
      if ownWrites.contains(deletion) { try session.inbox.discard(receipt: deletion) }
    }
    try session.inbox.saw(record, at: address, for: watch, circumstances)
  }

  func sawDeletion(
    of name: String, in zone: ZoneID, for watch: Watch, didMatch: Bool = false,
    push: PushAlert? = nil
  ) throws {
    let address = RecordAddress(database: watch.source.database, zone: zone, name: name)
    var circumstances = circumstances
    circumstances.alert = alert(for: watch, record: nil, push: push)
    circumstances.isUnannounced =
      !ownWrites.isEmpty && ownWrites.contains(OwnWrite.receipt(address, tag: nil))
    try session.inbox.sawDeletion(at: address, for: watch, didMatch: didMatch, circumstances)
  }

  /// The push's text, or what it would have been, so that a lost push reads no differently.
  private func alert(for watch: Watch, record: Record?, push: PushAlert?) -> Alert? {
    if let push, push.hasText { return session.alert(from: push) }
    let info =
      session.enrolments[watch.id]?.subscription?.notificationInfo
      ?? watch.settings.notificationInfo
    guard info.alertBody != nil || info.alertLocalizationKey != nil else { return nil }
    let alert: JSON = [
      "body": info.alertBody, "loc-key": info.alertLocalizationKey,
      "loc-args": info.alertLocalizationArgs.map { record?[$0]?.readableText ?? "" },
    ]
    return session.alert(from: PushAlert(aps: ["alert": alert]))
  }
}

extension Session {
  func alert(from push: PushAlert) -> Alert {
    let lines = [push.subtitle, push.body].compactMap(strings.text(of:))
    return Alert(title: strings.text(of: push.title), body: lines.nonEmpty?.joined(separator: "\n"))
  }
}
