import AgentAPI
import CloudKitModel
import Desktop
import Inbox
import Platform
import Vocabulary

/// Takes items and their files out of the history for good. The server is not touched.
@MainLoop
struct Forgetting {
  private static let sliceSize = 100

  private let inbox: Inbox
  private let cache: RecordCache

  init(inbox: Inbox, cache: RecordCache) {
    self.inbox = inbox
    self.cache = cache
  }

  func forget(ids: [String], subscription: String?) async throws {
    let named = try ids.map(inbox.history.existingSubject).compactMap { $0 as? Item }
    guard named.count == ids.count else {
      throw AgentError.invalid(
        "a row of a list of records is no item. List the items with: ckbell history --all")
    }
    for slice in named.batches(of: Self.sliceSize) { try await forget(slice) }
    guard let subscription else { return }
    var filter = ItemFilter(includesRead: true)
    filter.subscription = subscription
    var position = try inbox.history.lastSequence() + 1
    while let slice = try inbox.history.newest(filter, before: position, limit: Self.sliceSize)
      .nonEmpty
    {
      try await forget(slice)
      position = slice[slice.count - 1].sequence
    }
  }

  private func forget(_ items: [Item]) async throws {
    var downloads: [(item: Item, paths: [String])] = []
    for item in items {
      for copy in [try inbox.history.copy(of: item), try inbox.history.lastCopy(of: item)]
        .compactMap(\.self)
      {
        let located = await cache.withAssets(copy, of: item, download: nil).record
        downloads.append((item, located.fields.values.flatMap(\.assets).compactMap(\.downloadPath)))
      }
    }
    try inbox.pruning.forget(items)
    try cache.erase(filesOf: items)
    // Another item about the record may need a file that its server no longer has.
    for (item, paths) in downloads where try !paths.isEmpty && !inbox.history.hasItems(like: item) {
      // A HEIC picture may have a copy beside it.
      for path in paths + paths.map({ $0 + ".jpg" }) { try Files.remove(path) }
    }
    await MainLoop.yield()
  }
}
