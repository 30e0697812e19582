import AgentAPI
import CloudKitModel
import Configuration
import Credentials
import Desktop
import Inbox
import Platform
import Vocabulary

/// Carries out, in the store and in files alike, what ``Belonging`` says becomes of each thing.
@MainLoop
struct Owners {
  private static let sliceSize = 100

  let inbox: Inbox
  let cache: RecordCache
  let locations: Locations

  private var pruning: Pruning {
    var pruning = inbox.pruning
    pruning.eraseFiles = cache.erase(stems:)
    return pruning
  }

  /// An account that has only been renamed keeps its sign-in, its place, its history and its drafts.
  /// Each step can be made again after a kill.

  func followRename(of account: AccountSettings, in settings: Settings, secrets: SecretStore)
    async throws
  {
    guard
      let former = try inbox.profiles.formerName(
        of: account, with: settings.subscriptions(of: account))
    else { return }
    try await secrets.inherit(
      from: SecretStore(
        account: former, identity: account.identity, storage: settings.agent.secrets,
        locations: locations))
    let drafts = DraftFiles(locations)
    let stored = try inbox.profiles.recordKeys(
      of: former, at: account.identity, named: drafts.stems(of: former))
    let records = Set(stored + drafts.stems(ofNewRecordsFor: account, once: former))
    // The former name may now be another account's, whose drafts must stay.
    let isTaken = settings.accounts.contains { $0.name == former }
    try drafts.move(from: former, to: account.name) {
      !isTaken || records.contains($0)
    }
    try inbox.profiles.rename(former, to: account)
  }

  func signOut(_ account: String) throws {
    try inbox.profiles.signOut(account: account)
    try removeFiles(of: account, on: .logout)
  }

  func remove(_ account: String) async throws {
    try removeFiles(of: account, on: .remove)
    try await pruning.erase(profiles: inbox.profiles.ids(of: account))
  }

  /// Takes items and their files out of the history for good. The server is not touched.
  func forget(ids: [String], subscription: String?) async throws {
    let named = try ids.map(inbox.history.existingSubject).compactMap { $0 as? Item }
    guard named.count == ids.count else {
      throw AgentError.invalid(
        "a row of a list of records is no item. List the items with: ckbell history --all")
    }
    for slice in named.batches(of: Self.sliceSize) {
      try pruning.forget(slice)
      await MainLoop.yield()
    }
    var filter = ItemFilter(includesRead: true)
    filter.subscription = subscription
    var position = try inbox.history.lastSequence() + 1
    while subscription != nil,
      let slice = try inbox.history.newest(filter, before: position, limit: Self.sliceSize).nonEmpty
    {
      try pruning.forget(slice)
      position = slice[slice.count - 1].sequence
      await MainLoop.yield()
    }
    try pruning.emptyLog()
    try Repair.removeSetAside(beside: locations.store)
  }

  /// Returns how many unread items had to go, since the history was full.
  func expire(by settings: Settings, at now: Timestamp) async throws -> Int {
    let accounts = try inbox.profiles.accounts()
    let lost = try await pruning.prune(
      keeping: settings.agent.keep, except: settings.ownKeeps,
      commanded: settings.subscriptions.filter { $0.onChange != nil }.map(\.name),
      needingCopies: settings.subscriptions.filter {
        $0.firesOn.contains(.deleted) || $0.comparesVersions
      }.map(\.name))
    // An account that has been out of the file for that long is removed.
    for account in Set(accounts).subtracting(
      try inbox.profiles.accounts() + settings.accounts.map(\.name))
    {
      try removeFiles(of: account, on: .remove)
    }
    try Repair.removeSetAside(
      beside: locations.store,
      before: now - settings.ownKeeps.values.reduce(settings.agent.keep, min))
    return lost
  }

  private func removeFiles(of account: String, on event: Belonging.Event) throws {
    for belonging in Belonging.allCases where belonging.fate(on: event) == .goes {
      switch belonging {
      case .drafts: try Files.remove(locations.drafts(of: account))
      case .cachedFiles: try cache.erase(profiles: inbox.profiles.ids(of: account))
      case .setAsideStores: try Repair.removeSetAside(beside: locations.store)
      case .items, .queuedRuns, .positions, .listCopies, .writesInDoubt, .serverSubscriptions,
        .searchIndex, .mutes:
        break
      }
    }
  }
}
