import CloudKitModel
import Platform
import Vocabulary

/// A change that the agent tells the bus of.
package enum AgentSignal: Sendable, Equatable {
  case item(ItemReport)
  case itemsChanged(ids: [String], to: ItemState)
  case itemsReset
  case countsChanged(unread: Int, bySubscription: [String: Int])
  case mutesChanged([Mute])
  case accountChanged(AgentStatus.Account)
  case configurationChanged
  case recordsChanged(subscription: String)
  case downloadProgress(FileAddress, bytes: Int)

  /// `nil` for one that only a newer agent sends.
  init?(_ signal: BusMessage) {
    let first = signal[0].json
    switch signal.member {
    case "Item": self = .item(ItemReport(json: first))
    case "ItemsChanged":
      guard let state = ItemState(named: signal[1].json) else { return nil }
      self = .itemsChanged(ids: first.elements.compactMap(\.string), to: state)
    case "ItemsReset": self = .itemsReset
    case "CountsChanged":
      self = .countsChanged(
        unread: first.count, bySubscription: (signal[1].json.object ?? [:]).mapValues(\.count))
    case "MutesChanged":
      self = .mutesChanged(
        first.elements.map {
          Mute(
            subscription: $0["subscription"].string, end: Mute.End(json: $0["until"]) ?? .whenLifted
          )
        })
    case "AccountChanged": self = .accountChanged(AgentStatus.Account(json: first))
    case "ConfigurationChanged": self = .configurationChanged
    case "RecordsChanged": self = .recordsChanged(subscription: first.string ?? "")
    case "DownloadProgress":
      self = .downloadProgress(FileAddress(signal), bytes: signal[4].json.count)
    default: return nil
    }
  }

  package var message: (name: String, arguments: [Variant]) {
    switch self {
    case .item(let item): ("Item", [Variant(json: item.json)])
    case .itemsChanged(let ids, let state):
      ("ItemsChanged", [.strings(ids), .string(state.rawValue)])
    case .itemsReset: ("ItemsReset", [])
    case .countsChanged(let unread, let counts):
      ("CountsChanged", [.int64(Int64(unread)), Variant(json: counts.json)])
    case .mutesChanged(let mutes):
      (
        "MutesChanged",
        [
          Variant(
            json: .array(mutes.map { ["subscription": $0.subscription, "until": $0.end.iso8601] }))
        ]
      )
    case .accountChanged(let account): ("AccountChanged", [Variant(json: account.json)])
    case .configurationChanged: ("ConfigurationChanged", [])
    case .recordsChanged(let name): ("RecordsChanged", [.string(name)])
    case .downloadProgress(let file, let bytes):
      ("DownloadProgress", file.arguments + [.int64(Int64(bytes))])
    }
  }
}
