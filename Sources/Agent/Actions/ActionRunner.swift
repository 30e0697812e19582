import CloudKitClient
import CloudKitModel
import Configuration
import Desktop
import Inbox
import Platform

/// Carries out an offer. Success marks the item as read, and a failure leaves it unread.
@MainLoop
struct ActionRunner {
  struct Request {
    var input: String?
    /// The version that the user was shown, if that is not the one that the store has for the item.
    var changeTag: String?
    var activationToken: String?
  }

  /// The record has changed since the user saw it.
  struct Conflict: Error, CustomStringConvertible {
    var description: String { "the record has changed since you saw it, so nothing was written" }
  }

  struct NeedsInput: Error, CustomStringConvertible {
    let description: String
  }

  /// This desktop lets only a window copy.
  struct NoClipboard: Error, CustomStringConvertible {
    var description: String {
      "this desktop lets only a window copy text. Install ckbell-inbox, wl-clipboard or xclip"
    }
  }

  private static let patience = Duration.seconds(15)

  let records: Records
  let preferences: Preferences

  func offer(named name: String, for item: Item) throws -> Offer {
    let offers = Offer.all(for: item, preferences: preferences)
    guard
      let offer = offers.first(where: { $0.name.lowercased() == name.lowercased() })
        ?? offers.first(where: { $0.label.lowercased() == name.lowercased() })
    else {
      let described = offers.map { $0.label == $0.name ? $0.name : "\($0.name) (\($0.label))" }
      let list = described.isEmpty ? "" : " It offers: \(described.joined(separator: ", "))."
      throw ValueError(
        "This item offers no action '\(name)'."
          + (name.suggestion(among: offers.map(\.name)) ?? list))
    }
    return offer
  }

  func perform(_ offer: Offer, on item: Item, _ request: Request) async throws {
    let lastSeen = try records.history.lastSequence()
    switch offer {
    case .configured(let action): try await perform(action, on: item, request)
    case .button(let button, _): try await perform(button.effect, of: item, request)
    }
    records.failures.attempt("marking an item as read") {
      try records.history.markRead([item], through: lastSeen)
    }
  }

  private func perform(_ action: ActionSettings, on item: Item, _ request: Request) async throws {
    if let question = action.question, request.input == nil {
      throw NeedsInput(description: "\(action.name) asks: \(question)")
    }
    switch action.effect {
    case .set(let assignments): try await write(.update, assignments, to: item, request)
    case .delete: try await write(.delete, [], to: item, request)
    case .url(let template):
      let handover = try await handover(for: action, on: item, request)
      try await records.clock.launching { try await handover.open(template) }
    case .run(let command):
      let process = try await handover(for: action, on: item, request).run(command)
      process.moveToScope()
      // A program that is still running after this long has started well, as an editor does.
      guard
        let outcome = try? await records.clock.withDeadline(
          Self.patience, { try await process.wait() })
      else { return }
      guard outcome == .exited(0) else { throw PlatformError("\(command.program) \(outcome)") }
    }
  }

  private func handover(for action: ActionSettings, on item: Item, _ request: Request) async throws
    -> Handover
  {
    let current = try await records.current(of: item)
    let record = current.record ?? Record(name: "", type: item.recordType)
    return try Handover(
      record, of: item, purpose: "action", state: preferences.appState, isStale: current.isStale,
      activationToken: request.activationToken,
      references: await records.references(action.templates, of: record, for: item),
      input: request.input, cache: records.cache)
  }

  private func write(
    _ kind: RecordOperation.Kind, _ assignments: [ActionSettings.Assignment], to item: Item,
    _ request: Request
  ) async throws {
    guard let address = item.address, let shown = try records.history.shownCopy(of: item) else {
      throw Records.Gone()
    }
    let edit = try await edit(of: shown, by: assignments, for: item, request)
    guard var saved = try await send(RecordOperation(kind, edit), to: address, for: item) else {
      return
    }
    // The user knows of this version, so a second action must not conflict with it.
    saved.fields.merge(shown.fields.filter { edit.fields[$0.key] == nil }) { newer, _ in newer }
    records.failures.attempt("keeping a copy") { try records.history.keep(saved, for: item) }
  }

  /// A record that has only the assigned fields, each of the type that the container has for it.
  private func edit(
    of shown: Record, by assignments: [ActionSettings.Assignment], for item: Item,
    _ request: Request
  ) async throws -> Record {
    var record = Record(name: shown.name, type: shown.type)
    record.changeTag = request.changeTag ?? shown.changeTag
    var values = item.templateValues(
      record: shown,
      references: await records.references(assignments.map(\.template), of: shown, for: item)
    )
    (values.variables[.input], values.variables[.now]) = (request.input, records.clock.now.iso8601)
    let seen = ContainerSchema(
      sampling: [shown] + (try records.history.copies(of: item.account, limit: 200)))
    for assignment in assignments {
      let isCoreData = shown.type?.hasPrefix(CoreData.prefix) == true
      let name = isCoreData ? CoreData.prefixed(assignment.field.name) : assignment.field.name
      let known =
        assignment.known[item.subscription]
        ?? shown.fields[name].flatMap { ContainerSchema.Field(name: name, holding: $0) }
        ?? shown.type.flatMap(seen.type(named:))?.field(named: name)
      record.fields[name] = try assignment.value(values, known: known)
      if known?.isEncrypted == true || shown.encryptedFields.contains(name) {
        record.encryptedFields.insert(name)
      }
    }
    return record
  }

  /// Any failure says whether something may have been written.
  private func send(_ operation: RecordOperation, to address: RecordAddress, for item: Item)
    async throws -> Record?
  {
    let feed = try records.accounts.feed(for: item)
    do {
      return try await records.clock.withDeadline(Self.patience) {
        try await feed.write(operation, at: address)
      }
    } catch let error as CloudKitError {
      if error.isNotFound { throw Records.Gone() }
      throw error.code == .conflict
        ? Conflict() as any Error : PlatformError("nothing was written: \(error)")
    } catch  where error is DeadlineError || error is ConnectionClosed {
      throw PlatformError(
        "the server did not answer (\(error)). Open the record to see whether it was written")
    } catch  where !(error is DatabaseError) {
      throw PlatformError("nothing was written: \(error)")
    }
  }

  private func perform(_ effect: Traits.Button.Effect, of item: Item, _ request: Request)
    async throws
  {
    switch effect {
    case .view(let url):
      let environment = Handover.environment(activationToken: request.activationToken)
      try await records.clock.launching {
        try await Applications.open(url, environment: environment)
      }
    case .copy(let text):
      let file = try records.cache.write(Array(text.utf8), named: item.id + ".copy", for: item)
      defer { try? Files.remove(file) }
      guard try await Clipboard.copy(text, from: file) else { throw NoClipboard() }
    case .request(let method, let url, let headers, let body):
      // A client of its own has no sign-in, gateway header or certificate to give away.
      let account = records.accounts[item.account]?.settings
      let client = HTTPClient(
        proxy: account?.proxy ?? .automatic,
        caFile: account?.server.origin == url.origin ? account?.caFile : nil)
      let status = try await records.clock.withDeadline(Self.patience) {
        try await client.open(HTTPRequest(method, url, headers: headers, body: Array(body.utf8)))
          .head.status
      }
      guard (200..<300).contains(status) else {
        throw PlatformError("\(url) answered with status \(status)")
      }
    }
  }
}
