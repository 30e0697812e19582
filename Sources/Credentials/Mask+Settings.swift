import CloudKitModel
import Configuration
import Diagnostics

extension Mask {
  /// Learns the words of the configuration that its messages may repeat.
  package mutating func add(wordsOf settings: Settings) {
    let sources = settings.subscriptions.map(\.source)
    let tokens = settings.accounts.compactMap { account -> String? in
      if case .apiToken(let token) = account.cloudKit?.credential { token } else { nil }
    }
    let literals = sources.flatMap { $0.predicate.filters }.flatMap(\.value.members)
    // A token as short as `any` is a word, which only the local server takes.
    add(
      secrets: sources.filter { $0.kind == .topic }.map(\.topic) + tokens.filter { $0.count >= 8 },
      contents: literals.map(\.plainText).filter { $0.count >= 3 })
  }
}
