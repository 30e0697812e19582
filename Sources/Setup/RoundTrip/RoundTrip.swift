import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Feeds
import FoundationEssentials
import Platform

/// Proves the whole chain against the account's server, in a scratch zone that it removes again.
@MainLoop
package final class RoundTrip {
  /// A step went through, and its result is wrong.
  private enum Mismatch: Error, CustomStringConvertible {
    case noPush(within: Duration, others: Int)
    case notInFeed, notFound, notEdited, notCleared, notDeleted

    var description: String {
      switch self {
      case .noPush(let limit, let others):
        "no push for the record came within \(limit.text)"
          + (others > 0 ? ", only \(others) that were not ours or did not decode" : "")
      case .notCleared: "the field still has its value after it was cleared"
      case .notInFeed: "the zone's change feed does not have the record"
      case .notFound: "the record was not found as it was saved"
      case .notEdited: "the edit did not give the record a new change tag"
      case .notDeleted: "the record is still there"
      }
    }
  }

  private let account: AccountSettings
  private let settings: Settings
  private let sampler: Sampler
  private let patience: Duration
  private let report: (Finding) -> Void
  private let clock = SystemClock()
  /// Two devices, since the one that writes gets no push.
  private let writer: Container
  private let listener: Container

  private var database: CloudDatabase { writer.database(.private) }

  /// - Parameter patience: How long each step may take.
  package init(
    sampler: Sampler, settings: Settings, patience: Duration, report: @escaping (Finding) -> Void
  ) throws {
    account = sampler.account
    switch account.service {
    case .ntfy: throw RoundTripRefusal.ntfy
    case .cloudKit(let cloudKit) where cloudKit.usesServerKey: throw RoundTripRefusal.serverKey
    case .cloudKit(let cloudKit) where cloudKit.environment == .production:
      throw RoundTripRefusal.production
    case .cloudKit: break
    }
    self.sampler = sampler
    self.settings = settings
    self.patience = patience
    self.report = report
    writer = try sampler.container
    listener = try sampler.container
  }

  /// Cancelling ends the steps, and still cleans up.
  package func run(recordType: String?) async throws {
    guard
      await step(.roundTripSignIn, "signed in", { _ = try await self.writer.currentUser() }) != nil
    else { return }
    let specimen = try await RoundTripSpecimen(
      type: recordType, sampler: sampler, subscriptions: settings.subscriptions(of: account),
      database: database)
    await prove(with: specimen)
    await spawn { [self] in
      _ = await step(.roundTripCleanUp, "nothing is left on the server", cleanUp)
    }.value
  }

  private func prove(with specimen: RoundTripSpecimen) async {
    let zone: Void? = await step(.roundTripZone, "made the zone \(ZoneID.scratch.name)") { [self] in
      try await cleanUp()
      try await database.createZone(.scratch)
    }
    guard zone != nil else { return }
    let trial = PushTrial(database: database, query: specimen.query, clock: clock)
    let subscribed: Void? = await step(
      .roundTripSubscribe,
      "saved subscriptions of the kinds \(trial.saved.map(\.rawValue).joined(separator: ", "))"
    ) { try await trial.subscribe() }
    let token = await step(.roundTripPushToken, "got a device token", registerDevice)
    let name = UUID().uuidString
    let saved = await step(.roundTripSave, "saved a \(specimen.query.recordType)") { [self] in
      try await write(.create, specimen.record(named: name, revision: 1))
    }
    guard let saved else { return }
    if let token, subscribed != nil { await provePushes(trial, to: token, with: specimen) }
    if subscribed != nil { await tryDuplicate(trial) }
    await step(.roundTripChanges, "the change feed has it") { try await self.findInFeed(saved) }
    let lookedUp: Void? = await step(.roundTripLookup, "a lookup finds it") { [self] in
      guard try await database.lookup([name], in: .scratch)[name]?.changeTag == saved.changeTag
      else { throw Mismatch.notFound }
    }
    await step(.roundTripEdit, "edited it, under its change tag") { [self] in
      var edit = specimen.record(named: name, revision: 2)
      edit.changeTag = saved.changeTag
      guard try await write(.update, edit).changeTag != saved.changeTag || edit.fields.isEmpty
      else { throw Mismatch.notEdited }
    }
    if lookedUp != nil, let clearing = specimen.clearing(name) {
      await step(.roundTripClear, "cleared a field, and read it back") { [self] in
        _ = try await write(.forceUpdate, clearing)
        guard let found = try await database.lookup([name], in: .scratch)[name] else {
          throw Mismatch.notFound
        }
        guard found.applying(clearing).changedFields(since: found).isEmpty else {
          throw Mismatch.notCleared
        }
      }
    }
    await step(.roundTripDelete, "deleted it") { [self] in
      let deletion = RecordOperation(.forceDelete, Record(name: name, type: nil))
      guard case .deleted = try await database.modify([deletion], in: .scratch).first?.get() else {
        throw Mismatch.notDeleted
      }
    }
  }

  /// `nil` if it failed, or the run has been cancelled.
  @discardableResult
  private func step<Value: Sendable>(
    _ check: Finding.Check, _ success: @autoclosure @MainLoop () -> String,
    within limit: Duration? = nil,
    _ body: @escaping @MainLoop () async throws -> Value
  ) async -> Value? {
    let start = clock.uptime
    var finding: Finding
    var value: Value?
    do {
      // A request that is given up may yet be carried out, so no step is cut shorter than a request.
      value = try await clock.withDeadline(limit ?? max(patience, .seconds(5)), body)
      finding = .ok(check, success())
    } catch is CancellationError {
      return nil
    } catch {
      finding = .failed(
        check, (error as? CloudKitError)?.inFull ?? "\(error)",
        remedy: remedy(for: error, in: check))
    }
    finding.account = account.name
    finding.duration = clock.uptime - start
    report(finding)
    return value
  }

  private func remedy(for error: any Error, in check: Finding.Check) -> String {
    let stated = error as? CloudKitError
    if stated?.code == .authenticationRequired { return "Run: ckbell login \(account.name)" }
    if stated?.isTransient == true { return CloudKitError.busyAdvice + "." }
    if check == .roundTripCleanUp { return "The next round trip removes what is left." }
    let comfort =
      [.roundTripSubscribe, .roundTripPushToken, .roundTripPush].contains(check)
      ? "Without push, ckbell polls every \(account.pollInterval.text). " : ""
    return comfort
      + "To see what the server said, run this again with --verbose, or with --har FILE for a bug report."
  }

  private func registerDevice() async throws -> DeviceToken {
    let token = try await listener.createDeviceToken()
    // As in the agent, a token is polled whether or not it could be registered.
    _ = try await ifAllowed { try await listener.register(token) }
    return token
  }

  private func write(_ kind: RecordOperation.Kind, _ record: Record) async throws -> Record {
    guard
      case .saved(let saved) = try await database.modify(
        [RecordOperation(kind, record)], in: .scratch
      ).first?.get()
    else { throw Mismatch.notFound }
    return saved
  }

  private func provePushes(
    _ trial: PushTrial, to token: DeviceToken, with specimen: RoundTripSpecimen
  ) async {
    // It has a deadline of its own, which can say more.
    await step(
      .roundTripPush, "the courier delivered its push", within: patience * 2 + .seconds(30)
    ) { [self] in
      try await trial.listen(
        to: token, through: Courier(transport: account.makeTransport()), for: patience
      ) {
        _ = try await self.write(.create, specimen.record(named: UUID().uuidString, revision: 1))
      }
      if trial.arrivals.isEmpty { throw Mismatch.noPush(within: patience, others: trial.others) }
    }
    guard !Task.isCancelled else { return }
    for kind in PushTrial.Kind.allCases {
      var finding = Finding.ok(kind.check, "a \(kind.rawValue) subscription pushes")
      if trial.arrivals[kind] == nil {
        let refusal = trial.refusals[kind].map { "the server refuses it: \($0.inFull)" }
        finding = .failed(
          kind.check, refusal ?? "no push for it came within \(patience.text)",
          remedy:
            "A subscription with kind = \(kind.rawValue) finds its changes only by polling or catching up."
        )
      }
      finding.account = account.name
      finding.duration = trial.arrivals[kind] ?? patience
      report(finding)
    }
  }

  private func tryDuplicate(_ trial: PushTrial) async {
    var refusal: CloudKitError?
    await step(
      .roundTripDuplicate,
      "a second subscription of the same shape is "
        + (refusal.map { "refused: \($0.inFull)" } ?? "accepted")
    ) { refusal = try await trial.refusalOfDuplicate() }
  }

  private func findInFeed(_ record: Record) async throws {
    var token: String?
    while true {
      let page = try await database.changes(in: .scratch, since: token)
      for case .saved(let found) in page.changes where found.name == record.name { return }
      guard page.moreComing else { throw Mismatch.notInFeed }
      token = page.syncToken
    }
  }

  /// Tries both, whichever fails.
  private func cleanUp() async throws {
    var failure: (any Error)?
    do {
      try await database.deleteSubscriptions(ids: PushTrial.subscriptionIDs)
    } catch { failure = error }
    do { try await database.deleteZone(.scratch) } catch let error as CloudKitError
      where error.isNotFound
    {
      // There was none.
    }
    if let failure { throw failure }
  }
}
