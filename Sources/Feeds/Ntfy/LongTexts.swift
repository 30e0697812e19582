import CloudKitModel
import Configuration
import Platform

/// Puts back the text of messages that were so long that the server made files of them.
///
/// Each costs a request, out of an allowance that publishers share. So a text that is only shown is
/// read if that is quick, and only one that a predicate tests is waited for.
@MainLoop
struct LongTexts {
  private static let shownLimit = 3
  private static let shownPatience = Duration.seconds(2)
  /// How often a server that is busy or failing is asked for one text.
  private static let tries = 4

  let client: NtfyClient
  let clock: any Timekeeper
  /// Is told the topics of the messages that a predicate cannot be tested on.
  let onLoss: (Set<String>) -> Void

  /// Throws if the server cannot be reached, so that the messages come again.
  ///
  /// - Parameter takers: The subscriptions for which a message can still become an item.
  func restoring(in messages: [NtfyMessage], takers: (NtfyMessage) throws -> [SubscriptionSettings])
    async throws -> [NtfyMessage]
  {
    var shown: [Int] = []
    var tested: [Int] = []
    for (index, message) in messages.enumerated() where message.longText != nil {
      let subscriptions = try takers(message)
      if subscriptions.contains(where: \.source.predicate.testsMessageText) {
        tested.append(index)
      } else if !subscriptions.isEmpty {
        shown.append(index)
      }
    }
    var result = messages
    try await restore(tested: tested, in: &result)
    await restore(shown: shown.suffix(Self.shownLimit), in: &result)
    return result
  }

  private func restore(shown indices: [Int], in messages: inout [NtfyMessage]) async {
    let deadline = clock.uptime + Self.shownPatience
    for index in indices {
      guard let url = messages[index].longText else { continue }
      // Without its text the message keeps the file, which has it.
      let text = try? await clock.withDeadline(deadline - clock.uptime) {
        try await client.longText(at: url)
      }
      if let text { messages[index].setText(text) }
    }
  }

  private func restore(tested indices: [Int], in messages: inout [NtfyMessage]) async throws {
    var lost: Set<String> = []
    var isServerUnwell = false
    for index in indices {
      guard let url = messages[index].longText else { continue }
      do {
        messages[index].setText(try await text(at: url, tries: isServerUnwell ? 1 : Self.tries))
        isServerUnwell = false
      } catch let refusal as DownloadRefused {
        isServerUnwell = refusal.mayPass
        lost.insert(messages[index].topic)
      } catch is SizeLimitError {
        lost.insert(messages[index].topic)
      }
    }
    if !lost.isEmpty { onLoss(lost) }
  }

  private func text(at url: WebAddress, tries: Int) async throws -> String {
    for _ in 1..<tries {
      do {
        return try await client.longText(at: url)
      } catch let refusal as DownloadRefused where refusal.mayPass {
        await clock.sleep(for: NtfyClient.refill)
        try Task.checkCancellation()
      }
    }
    return try await client.longText(at: url)
  }
}
