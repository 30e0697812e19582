import CloudKitModel
import Inbox
import Platform

/// The topics that the server refuses. One of them would fail the stream for all, so they are left
/// out of it, and asked about again now and then.
@MainLoop
final class RefusedTopics {
  private static let note = "refused topics"
  private static let signInNote = "refused topics want a sign-in"

  /// By topic, each with its remedy.
  private(set) var reasons: [String: String] = [:]

  /// Whether signing in might let any of them be read.
  private(set) var wantsSignIn = false

  private let context: FeedContext
  private var isLoaded = false
  /// The reasons are an earlier run's, so the first retry need not wait.
  private var mayBeOutdated = false

  init(_ context: FeedContext) { self.context = context }

  /// Drops the topics that are no longer followed.
  func load(for profile: Profile, among topics: Set<String>) throws {
    mayBeOutdated = !isLoaded
    if !isLoaded {
      let saved = try context.ledger.note(Self.note, of: profile).object ?? [:]
      reasons = saved.compactMapValues(\.string)
      wantsSignIn = try context.ledger.note(Self.signInNote, of: profile).isTrue
      isLoaded = true
    }
    reasons = reasons.filter { topics.contains($0.key) }
  }

  /// Finds the topics that caused `refusal`, and throws that again if none did.
  func add(
    causesOf refusal: NtfyClient.Refusal, among topics: [String], client: NtfyClient,
    profile: Profile
  ) async throws {
    var access = TopicAccess(client: client, budget: 24)
    try await access.examine(topics, refusedWith: refusal)
    guard !access.refused.isEmpty else { throw refusal }
    wantsSignIn =
      (wantsSignIn && !reasons.isEmpty) || access.refused.values.contains(where: \.wantsSignIn)
    try save(reasons.merging(access.refused.mapValues(advice)) { $1 }, for: profile)
  }

  /// Once the server allows any of them again, returns all that were refused until then. Returns
  /// `nil` if there is none, or when the task is cancelled.
  func waitForAccess(client: NtfyClient, profile: Profile) async -> [String]? {
    let account = context.account
    let clock = context.clock
    var backoff = Backoff(first: account.pollInterval, cap: account.checkInterval)
    var round = 0
    while let topics = reasons.keys.sorted().nonEmpty {
      if round > 0 || !mayBeOutdated { await clock.sleep(for: backoff.next(on: clock)) }
      guard !Task.isCancelled else { break }
      // The budget may not reach every topic, so each round starts at another.
      let start = round % topics.count
      round += 1
      var access = TopicAccess(client: client, budget: 6)
      do { try await access.examine(Array(topics[start...] + topics[..<start])) } catch { continue }
      let wantedSignIn = wantsSignIn
      wantsSignIn = access.refused.values.contains(where: \.wantsSignIn)
      guard access.refused.count < topics.count || wantsSignIn != wantedSignIn else { continue }
      do { try save(access.refused.mapValues(advice), for: profile) } catch {
        _ = context.reportOutage(error)
      }
      return topics
    }
    return nil
  }

  private func save(_ new: [String: String], for profile: Profile) throws {
    reasons = new
    try context.ledger.commit {
      try $0.setNote(Self.note, of: profile, to: new.json)
      try $0.setNote(Self.signInNote, of: profile, to: wantsSignIn.json)
    }
  }

  private func advice(for refusal: NtfyClient.Refusal) -> String {
    refusal.wantsSignIn
      ? "\(refusal). Ask for read access to it, or run: ckbell login \(context.account.name)"
      : "\(refusal). The name may be one of the server's own, so choose another"
  }
}
