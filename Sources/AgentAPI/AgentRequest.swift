import CloudKitModel
import Platform
import Vocabulary

/// A call of one of the methods of `org.ckbell.Agent`.
package enum AgentRequest: Sendable, Equatable {
  case status, revision
  case log(LogQuery)
  case items(includingRead: Bool, after: String?)
  case list(ItemFilter, cursor: String, limit: Int)
  case record(id: String, following: [String], RecordDepth)
  case records(RecordsQuery, limit: Int)
  case referrers(id: String)
  case referrersPage(id: String, after: String?, limit: Int)
  case download(FileAddress)
  case edit(id: String, fields: [String], ActOptions)
  case delete(id: String, ActOptions)
  case forget(ids: [String], subscription: String?)
  case picture(id: String)
  case actions(id: String)
  case act(id: String, action: String, ActOptions)
  /// As ``act(id:action:_:)``, answered with a receipt.
  case perform(id: String, action: String, ActOptions)
  case open(reference: String, activationToken: String?)
  case markRead(id: String?)
  case markItems(ids: [String], asRead: Bool)
  case markMatching(ItemFilter)
  case muteFor(seconds: UInt32)
  case mute(Mute)
  case unmute(subscription: String?)
  case refresh(account: String?)
  case reconnect(account: String)
  case signOut(account: String)
  case erase(account: String)
  case reset(subscription: String, ifSpent: Bool)
  case attach, detach, retry, apply, reload, repair, quit
  /// Ends the caller's own request that has this serial.
  case cancel(serial: UInt32)

  /// GIO has checked the arguments against the interface, but not what is inside a dictionary.
  package init(_ call: BusMessage) throws {
    let first = call[0].string ?? ""
    let second = call[1].string ?? ""
    func texts(_ index: Int) -> [String] { call[index].elements.compactMap(\.string) }
    switch call.member {
    case "Status": self = .status
    case "Revision": self = .revision
    case "Log": self = .log(try LogQuery(call[0]))
    case "Items": self = .items(includingRead: call[0].bool == true, after: second.nonEmpty)
    case "List":
      self = .list(try ItemFilter(call[0]), cursor: second, limit: Int(call[2].uint32 ?? 0))
    case "Record", "Follow": self = .record(id: first, following: texts(1), .files)
    case "Inspect":
      guard let depth = RecordDepth(rawValue: call[2].string ?? "") else {
        throw AgentError.invalid("depth is stored, fields or files")
      }
      self = .record(id: first, following: texts(1), depth)
    case "Records":
      self = .records(
        try RecordsQuery(subscription: first, call[1]), limit: Int(call[2].uint32 ?? 0))
    case "Referrers": self = .referrers(id: first)
    case "ReferrersPage":
      self = .referrersPage(
        id: first, after: try Options(call[1]).text("after"), limit: Int(call[2].uint32 ?? 0))
    case "Download": self = .download(FileAddress(call))
    case "Edit": self = .edit(id: first, fields: texts(1), try ActOptions(call[2]))
    case "Delete": self = .delete(id: first, try ActOptions(call[1]))
    case "Forget": self = .forget(ids: texts(0), subscription: second.nonEmpty)
    case "Picture": self = .picture(id: first)
    case "Actions": self = .actions(id: first)
    case "Act": self = .act(id: first, action: second, try ActOptions(call[2]))
    case "Perform": self = .perform(id: first, action: second, try ActOptions(call[2]))
    case "Open": self = .open(reference: first, activationToken: second.nonEmpty)
    case "MarkRead": self = .markRead(id: first.nonEmpty)
    case "MarkItems": self = .markItems(ids: texts(0), asRead: call[1].bool == true)
    case "MarkMatching": self = .markMatching(try ItemFilter(call[0]))
    case "Mute": self = .muteFor(seconds: call[0].uint32 ?? 0)
    case "MuteUntil":
      guard let end = second.isEmpty ? .whenLifted : Timestamp(iso8601: second).map(Mute.End.at)
      else {
        throw AgentError.invalid("until is a time in ISO 8601, or empty")
      }
      self = .mute(Mute(subscription: first.nonEmpty, end: end))
    case "Unmute", "UnmuteSubscription": self = .unmute(subscription: first.nonEmpty)
    case "Refresh": self = .refresh(account: first.nonEmpty)
    case "Reconnect": self = .reconnect(account: first)
    case "SignOut": self = .signOut(account: first)
    case "Erase": self = .erase(account: first)
    case "Reset": self = .reset(subscription: first, ifSpent: call[1].bool == true)
    case "Attach": self = .attach
    case "Detach": self = .detach
    case "Retry": self = .retry
    case "Apply": self = .apply
    case "Reload": self = .reload
    case "Repair": self = .repair
    case "Quit": self = .quit
    case "Cancel": self = .cancel(serial: call[0].uint32 ?? 0)
    default: throw AgentError.invalid("there is no method \(call.member)")
    }
  }

  var call: (method: String, arguments: [Variant]) {
    func text(_ value: String?) -> Variant { .string(value ?? "") }
    func options(_ value: some JSONRepresentable) -> Variant { Variant(json: value.json) }
    return switch self {
    case .status: ("Status", [])
    case .revision: ("Revision", [])
    case .log(let query): ("Log", [options(query)])
    case .items(let all, let after): ("Items", [.bool(all), text(after)])
    case .list(let filter, let cursor, let limit):
      ("List", [options(filter), text(cursor), .uint32(UInt32(clamping: limit))])

    case .record(let id, let fields, let depth):
      ("Inspect", [text(id), .strings(fields), text(depth.rawValue)])
    case .records(let query, let limit):
      ("Records", [text(query.subscription), options(query), .uint32(UInt32(clamping: limit))])
    case .referrers(let id): ("Referrers", [text(id)])
    case .referrersPage(let id, let cursor, let limit):
      (
        "ReferrersPage",
        [text(id), options(["after": cursor] as JSON), .uint32(UInt32(clamping: limit))]
      )
    case .download(let file): ("Download", file.arguments)
    case .edit(let id, let fields, let rest): ("Edit", [text(id), .strings(fields), options(rest)])
    case .delete(let id, let rest): ("Delete", [text(id), options(rest)])
    case .forget(let ids, let name): ("Forget", [.strings(ids), text(name)])
    case .picture(let id): ("Picture", [text(id)])
    case .actions(let id): ("Actions", [text(id)])
    case .act(let id, let action, let rest): ("Act", [text(id), text(action), options(rest)])
    case .perform(let id, let action, let rest):
      ("Perform", [text(id), text(action), options(rest)])
    case .open(let reference, let token): ("Open", [text(reference), text(token)])
    case .markRead(let id): ("MarkRead", [text(id)])
    case .markItems(let ids, let isRead): ("MarkItems", [.strings(ids), .bool(isRead)])
    case .markMatching(let filter): ("MarkMatching", [options(filter)])
    case .muteFor(let seconds): ("Mute", [.uint32(seconds)])
    case .mute(let mute):
      (
        "MuteUntil",
        [text(mute.subscription), text(mute.end == .whenLifted ? nil : mute.end.iso8601)]
      )
    case .unmute(let name): ("UnmuteSubscription", [text(name)])
    case .refresh(let account): ("Refresh", [text(account)])
    case .reconnect(let account): ("Reconnect", [text(account)])
    case .signOut(let account): ("SignOut", [text(account)])
    case .erase(let account): ("Erase", [text(account)])
    case .reset(let name, let ifSpent): ("Reset", [text(name), .bool(ifSpent)])
    case .attach: ("Attach", [])
    case .detach: ("Detach", [])
    case .retry: ("Retry", [])
    case .apply: ("Apply", [])
    case .reload: ("Reload", [])
    case .repair: ("Repair", [])
    case .quit: ("Quit", [])
    case .cancel(let serial): ("Cancel", [.uint32(serial)])
    }
  }

  /// Whether it waits for something that only its caller wants. Any other is carried out regardless.
  package var endsWithCaller: Bool {
    switch self {
    case .log, .record, .records, .referrers, .referrersPage, .download, .picture, .refresh: true
    case .list(let filter, _, _): filter.search != nil
    default: isWrite
    }
  }

  package var isWrite: Bool {
    switch self {
    case .act, .perform, .edit, .delete: true
    default: false
    }
  }
}
