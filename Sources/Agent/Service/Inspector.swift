import AgentAPI
import CloudKitModel
import Desktop
import Inbox
import Platform
import Vocabulary

/// Gathers what a client shows of a record.
@MainLoop
struct Inspector {
  let history: History
  let related: RelatedRecords
  let records: RecordService
  let preferences: Preferences

  func reply(for subject: any Subject, _ depth: RecordDepth) async throws -> RecordReply {
    var current: RecordService.Current
    var isGone = subject.reason == .deleted
    do {
      current =
        try await depth == .stored
        ? records.stored(subject) : records.current(of: subject, downloads: depth == .files)
    } catch AgentFault.recordGone {
      current = try await records.stored(subject)
      isGone = true
    }
    if depth != .stored { records.noteShowing(current, of: subject) }
    var reply = try await reply(with: current, of: subject, reachedFrom: subject)
    reply.isGone = isGone && current.isStale
    if let item = subject as? Item {
      reply.previous =
        try history.copy(before: item) ?? current.record.flatMap(item.previous(from:))
    }
    reply.actions = Offer.all(for: subject, preferences: preferences).map(\.report)
    let allowed = preferences.rules(for: subject).subscription?.messageActions ?? []
    reply.withheldButtons = subject.hints.buttons.filter { !allowed.contains($0.kind) }.map(\.label)
    reply.hasHandler = preferences.rules(for: subject).handler != nil
    return reply
  }

  func reply(following fields: [String], from subject: any Subject, _ depth: RecordDepth)
    async throws -> RecordReply
  {
    let target = try await records.follow(fields, from: subject)
    let reference = try related.noteShowing([target], from: subject)[0]
    let located = await records.files.located(
      target.record, of: reference, downloads: depth == .files)
    return try await reply(
      with: RecordService.Current(record: located.record, fileFault: located.fault), of: reference,
      reachedFrom: subject)
  }

  /// Returns the file's path.
  func download(_ file: FileAddress, of subject: any Subject, progress: @escaping (Int) -> Void)
    async throws -> String
  {
    func path(in record: Record, of owner: any Subject) async throws -> String {
      try await records.files.path(
        ofFile: file.index, in: file.field, of: record, for: owner, bytes: progress)
    }
    let start = try await records.follow(file.following, from: subject)
    guard file.following.isEmpty else {
      return try await path(in: start.record, of: related.reference(to: start, from: subject))
    }
    do {
      return try await path(in: start.record, of: subject)
    } catch AgentFault.noSuchFile where !subject.isMessage {
      // The copy may be older than what the client has been shown.
      guard let fresh = try await records.lookUp(subject).get() else { throw AgentFault.recordGone }
      return try await path(in: fresh, of: subject)
    } catch AgentFault.fileReplaced(let fresh) {
      return try await path(in: fresh, of: subject)
    }
  }

  private func fields(ofTypeOf record: Record, in account: String) throws -> [String] {
    let schema =
      try preferences.settings.schemas[account]
      ?? ContainerSchema(
        sampling: history.copies(of: account, limit: 50).filter { $0.type == record.type })
    return schema.types.first { $0.name == record.type }?.displayFields.map {
      CoreData.plain($0.name)
    } ?? []
  }

  private func reply(
    with current: RecordService.Current, of owner: any Subject, reachedFrom subject: any Subject
  ) async throws -> RecordReply {
    var reply = RecordReply(item: subject.report, record: current.record?.withOverflowResolved)
    reply.id = owner.id
    reply.outlivesDeletion =
      (owner.address?.database).map(Dialect(ofType: owner.recordType).missesDeletions(in:)) ?? false
    reply.isStale = current.isStale
    reply.problem = current.fileFault.map { "\($0)" }
    reply.fault = current.fault.map { "\($0)" }
    guard let record = current.record, let address = owner.address, !owner.isMessage else {
      return reply
    }
    reply.user = try history.user(of: subject)
    reply.source = record.displayType.map {
      ListSource(
        account: owner.account, database: address.database,
        zone: address.zone.isDefault ? nil : address.zone.name, recordType: $0)
    }
    guard !current.isStale else { return reply }
    reply.typeFields = try fields(ofTypeOf: record, in: owner.account)
    reply.people = await records.people(behind: record, of: owner, otherThan: reply.user)
    var room = AgentReply.pageBytes
    for (field, target) in await records.linkedRecords(of: record, from: owner).sorted(by: {
      $0.key < $1.key
    }) where room > 0 {
      reply.references[field] = target.record
      room -= target.record.approximateSize
    }
    return reply
  }
}
