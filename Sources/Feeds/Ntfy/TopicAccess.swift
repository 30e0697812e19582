import Platform

/// Finds the topics that a server refuses, by halving, so that one among many costs few requests.
@MainLoop
package struct TopicAccess {
  private let client: NtfyClient
  private var budget: Int
  /// Why each was refused. One that was not asked about alone shares the fate of its group.
  package private(set) var refused: [String: NtfyClient.Refusal] = [:]

  /// - Parameter budget: The most requests to make, since publishers share the allowance.
  package init(client: NtfyClient, budget: Int) {
    self.client = client
    self.budget = budget
  }

  /// - Parameter known: How a request for all of `topics` was refused, if one has been made.
  package mutating func examine(_ topics: [String], refusedWith known: NtfyClient.Refusal? = nil)
    async throws
  {
    var refusal = known
    if refusal == nil { refusal = try await ask(topics) }
    guard let refusal else { return }
    guard topics.count > 1, budget >= 2 else {
      for topic in topics { refused[topic] = refusal }
      return
    }
    let first = Array(topics[..<(topics.count / 2)])
    let second = Array(topics[(topics.count / 2)...])
    guard let firstRefusal = try await ask(first) else {
      return try await examine(second, refusedWith: refusal)
    }
    let secondRefusal = try await ask(second)
    try await examine(first, refusedWith: firstRefusal)
    if let secondRefusal { try await examine(second, refusedWith: secondRefusal) }
  }

  private mutating func ask(_ topics: [String]) async throws -> NtfyClient.Refusal? {
    budget -= 1
    do {
      try await client.poll(topics, since: "1s")
      return nil
    } catch let refusal as NtfyClient.Refusal where refusal.mayBeAboutATopic {
      return refusal
    }
  }
}
