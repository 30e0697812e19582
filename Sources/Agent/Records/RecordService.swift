import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Diagnostics
import Feeds
import Inbox
import Platform
import Rendering
import Vocabulary

/// The one way to a record and its files, for banners, clicks, lists, templates and writes.
///
/// The server's answer is found, gone or unknown. Only what a person reads may make do without one.
@MainLoop
struct RecordService {
  /// A record, as far as it could be had.
  struct Current {
    /// `nil` for an alert that names none.
    var record: Record?
    /// It is the last copy held, and not a fresh one.
    var isStale = false
    /// Why the server did not tell of it.
    var fault: (any Error)?
    var fileFault: (any Error)?

    /// Throws if a template would be handed nothing in place of a file that could not be fetched.
    func checkFiles(named templates: [Template]) throws {
      guard let record, let cause = fileFault ?? fault else { return }
      let values = templates.flatMap(\.fields).compactMap {
        record[record.overflowField(of: $0) ?? $0]
      }
      if values.flatMap(\.assets).contains(where: { $0.downloadPath == nil }) { throw cause }
    }
  }

  /// How long somebody waits for the server.
  private static let patience = Duration.seconds(5)
  /// How long for what a page only shows beside its record.
  private static let readersPatience = Duration.seconds(2)
  private static let referenceLimit = 50

  let files: RecordFiles
  private let history: History
  private let feeds: any FeedDirectory
  private let failures: FailureLog
  private let clock: any Timekeeper
  private let lookups: RecordLookups

  init(
    history: History, feeds: any FeedDirectory, cache: RecordCache, failures: FailureLog,
    clock: any Timekeeper
  ) {
    self.history = history
    self.feeds = feeds
    self.failures = failures
    self.clock = clock
    lookups = RecordLookups(history: history, feeds: feeds, clock: clock)
    files = RecordFiles(
      history: history, feeds: feeds, lookups: lookups, cache: cache, failures: failures,
      clock: clock)
  }

  func lookUp(_ subject: any Subject) async -> RecordAnswer { await lookups.answer(about: subject) }

  /// An answer for each address, in the subject's account.
  func lookUp(_ addresses: [RecordAddress], beside subject: any Subject) async -> [RecordAddress:
    RecordAnswer]
  {
    await lookups.answers(about: addresses, beside: subject, within: Self.patience)
  }

  // MARK: For a person to read

  /// The record as it is now, or else the last copy.
  func current(
    of subject: any Subject, downloads: Bool = true, progress: (Int, Int) -> Void = { _, _ in }
  ) async throws -> Current {
    guard let address = subject.address else { return Current() }
    let answer = await lookUp(subject)
    try Task.checkCancellation()
    switch answer {
    case .found: break
    case .gone: if subject.reason != .deleted { throw AgentFault.recordGone }
    case .unknown(let fault):
      Log.warning(
        "\(subject.subscriptionName): using the last copy: \(fault)", account: subject.account)
    }
    let fresh = answer.recordIfFound
    let known = try fresh ?? history.lastCopy(of: subject)
    if known == nil, subject is RecordReference, let fault = answer.fault { throw fault }
    let record = known ?? Record(name: address.name, type: subject.recordType)
    let located = await files.located(
      record, of: subject, downloads: downloads && fresh != nil, progress: progress)
    try Task.checkCancellation()
    return Current(
      record: located.record, isStale: fresh == nil, fault: answer.fault, fileFault: located.fault)
  }

  /// The copy that is held, at once.
  func stored(_ subject: any Subject) async throws -> Current {
    guard let copy = try history.lastCopy(of: subject) else {
      return Current(isStale: subject.address != nil)
    }
    return Current(
      record: await files.located(copy, of: subject, downloads: false).record, isStale: true)
  }

  /// Notes that the user is shown this version, on which their next write is then based.
  func noteShowing(_ current: Current, of subject: any Subject) {
    guard let record = current.record, record.changeTag != nil else { return }
    failures.attempt("keeping a copy") {
      if try !history.wasShown(record, as: subject) {
        try history.keep(record.withoutPaths, for: subject)
      }
    }
  }

  /// By field: the records that `record` refers to, as far as they come soon.
  func linkedRecords(of record: Record, from subject: any Subject) async -> [String: (
    address: RecordAddress, record: Record
  )] {
    let targets = targets(
      of: Array(record.linkingFields.prefix(Self.referenceLimit)), in: record, of: subject)
    let answers = await lookups.answers(
      about: Array(targets.values), beside: subject, within: Self.readersPatience)
    if let fault = answers.values.compactMap(\.fault).first {
      failures.report(
        fault, while: "\(subject.subscriptionName): a referred record cannot be looked up")
    }
    return targets.compactMapValues { address in
      answers[address]?.recordIfFound.map { (address, $0) }
    }
  }

  /// By user: the names that the record's share has for its creator and its last editor, as far as it comes soon.
  func people(behind record: Record, of subject: any Subject, otherThan user: String?) async
    -> [String: String]
  {
    let others = [record.created?.user, record.modified?.user].compactMap(\.self).filter {
      $0 != user
    }
    guard let address = subject.address, !address.zone.isDefault, !others.isEmpty else {
      return [:]
    }
    let share = record.share(beside: address)
    let answer = await lookups.answers(
      about: [share], beside: subject, within: Self.readersPatience)[share]
    var names: [String: String] = [:]
    for other in others { names[other] = answer?.recordIfFound?.nameOfParticipant(other) }
    return names
  }

  /// The record that is reached from the subject's by following `fields` in turn.
  func follow(_ fields: [String], from subject: any Subject) async throws -> (
    address: RecordAddress, record: Record
  ) {
    var start = try history.lastCopy(of: subject)
    if start == nil { start = try await lookUp(subject).get() }
    guard var address = subject.address, var record = start else { throw AgentFault.recordGone }
    for field in fields {
      guard let target = record.target(of: field, from: address) else {
        throw ValueError("The field \(field) refers to no record.")
      }
      guard let next = try await lookUp([target], beside: subject)[target]?.get() else {
        throw AgentFault.recordGone
      }
      record = next
      address = target
    }
    return (address, record)
  }

  // MARK: For a write, a command or an address

  /// By field: the records that the templates follow references to. One that is gone is left out, and one
  /// that is unknown is a failure.
  func references(_ templates: [Template], of record: Record, for subject: any Subject) async throws
    -> [String: Record]
  {
    let followed = templates.flatMap(\.references)
    let targets = targets(of: followed.map(\.through), in: record, of: subject)
    let answers = await lookUp(Array(targets.values), beside: subject)
    var found: [String: Record] = [:]
    for (link, address) in targets {
      switch answers[address] {
      case .found(let target):
        let fields = followed.filter { $0.through == link }.map(\.field)
        found[link] = try await files.completing(fields, of: target, for: subject)
      case .unknown(let fault): throw AgentFault.referenceUnknown(field: link, fault)
      case .gone, nil: break
      }
    }
    return found
  }

  /// The record as the item's change left it, with its files. If the server has replaced one of those, the
  /// record as it is now takes its place. A file that the server no longer has is left out.
  func recordAsChanged(of item: Item) async throws -> Record {
    let copy =
      try history.copy(of: item) ?? Record(name: item.address?.name ?? "", type: item.recordType)
    var located = await files.located(copy, of: item, downloads: item.reason != .deleted)
    if case AgentFault.fileReplaced(let newer)? = located.fault {
      located = await files.located(newer, of: item)
    }
    return try located.withEveryFileThatExists()
  }

  func canReachServer(of item: Item) -> Bool { feeds.canReachServer(of: item) }

  private func targets(of fields: [String], in record: Record, of subject: any Subject) -> [String:
    RecordAddress]
  {
    guard let address = subject.address else { return [:] }
    var targets: [String: RecordAddress] = [:]
    for field in fields { targets[field] = record.target(of: field, from: address) }
    return targets
  }
}
