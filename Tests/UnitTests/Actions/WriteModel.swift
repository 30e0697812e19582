import AgentAPI
import CloudKitModel
import Platform

@testable import Inbox

/// What the server has been through in a ``WriteSimulation``, and what the inbox must hold after that.
@MainLoop
struct WriteModel {
  typealias Version = WriteSimulation.Version

  /// By record name.
  var versions: [String: [Version]] = [:]
  var attempts: [WriteSimulation.Attempt] = []
  /// By item: the change tags that the user has been shown, beside the item's own.
  var shown: [String: Set<String?>] = [:]
  private var blindWrites: [String] = []

  mutating func show(_ page: String, for item: Item) {
    for record in versions[item.address?.name ?? "", default: []].compactMap(\.record)
    where ["mark", "reply"].allSatisfy({ record[$0].map { page.contains($0.plainText) } ?? true }) {
      shown[item.id, default: []].insert(record.changeTag)
    }
  }

  mutating func commit(_ record: Record?, on base: Record?, by attempt: WriteSimulation.Attempt) {
    let item = attempt.item
    if base?.changeTag != item.tag, !shown[item.id, default: []].contains(base?.changeTag) {
      blindWrites.append(
        "blind: a write was based on \(base?.changeTag ?? ""), which was not shown")
    }
    if record != nil, base?["reply"] != nil, !shown[item.id, default: []].contains(base?.changeTag)
    {
      blindWrites.append("blind: an answer replaced a reply that was not shown")
    }
    shown[item.id, default: []].insert(record?.changeTag)
    versions[item.address?.name ?? "", default: []].append(
      Version(record: record, attempt: attempt))
  }

  func violations(items: [Item]) -> [String] {
    blindWrites + attempts.flatMap(violations(of:))
      + versions.flatMap { name, history in
        violations(of: history, items: items.filter { $0.address?.name == name })
      }
  }

  /// The reported outcome is true.
  private func violations(of attempt: WriteSimulation.Attempt) -> [String] {
    let untrue = attempt.reports.filter { report in
      switch report {
      case nil: attempt.commits != 1 && !attempt.isContested
      case .outcomeUnknown: !attempt.wasHindered
      default: attempt.commits != 0
      }
    }
    return (attempt.commits > 1 ? ["repeated: \(attempt.commits) commits"] : [])
      + untrue.map { "untrue: \($0?.description ?? "done") after \(attempt.commits) commits" }
  }

  /// Every version by somebody else is judged once, unless their next one has overtaken it.
  private func violations(of history: [Version], items: [Item]) -> [String] {
    var broken: [String] = []
    var isKnown = false
    for (index, version) in history.enumerated() {
      let next = history.dropFirst(index + 1).first
      guard let record = version.record else {
        let isOwed = isKnown && next == nil && version.attempt == nil && !version.isContested
        if isOwed, items.last?.reason != .deleted { broken.append("deletion lost") }
        isKnown = false
        continue
      }
      let count = items.count { $0.tag == record.changeTag }
      isKnown = isKnown || count > 0
      if count > 1 { broken.append("twice") }
      if version.attempt != nil, count > 0 { broken.append("own write rang") }
      if version.attempt == nil, next == nil || next?.attempt != nil, count == 0 {
        broken.append("hidden")
      }
    }
    // A deletion that could not be settled at once may have been anybody's.
    let mayRing = history.count { $0.record == nil && $0.attempt?.reports.contains(nil) != true }
    if items.count(where: { $0.reason == .deleted }) > mayRing {
      broken.append("own deletion rang")
    }
    let story = history.map {
      ($0.attempt == nil ? "phone " : "own ") + ($0.record?.changeTag ?? "deletes")
    }
    return broken.map { "\($0): the items are \(items.map(\.tag)) for \(story)" }
  }
}
