import AgentAPI
import CloudKitModel
import Harness
import Platform
import Testing
import WindowModel

/// A user at the window, among arriving changes, slow and refused writes, and restarts of the agent.
@MainLoop
private final class WindowSimulation {
  /// Faults of a view that keeps the state itself.
  enum Sabotage: String, CaseIterable {
    /// The reply box stays that of the first record.
    case sharedReplyBox = "misdirected"
    case movingOnDiscards = "lost"
    case selectingReads = "read unseen"
    case arrivalSelects = "selection moved"
  }

  private let w: WindowBench
  private let sabotage: Sabotage?
  private var random: SeededGenerator
  private var violations: [String] = []
  /// For each text, the records that were on the screen as it was typed.
  private var addressees: [String: Set<String>] = [:]
  /// What the user last typed into each box, and has not discarded.
  private var typed: [Drafts.Key: String] = [:]
  /// The items that have been drawn, or that the user has marked.
  private var mayBeRead: Set<String> = []
  /// What stood in a box when the user discarded it, or typed over it.
  private var replaced: [String] = []
  private var firstKey: Drafts.Key?

  init(_ bench: WindowBench, seed: UInt64, sabotage: Sabotage?) {
    w = bench
    random = SeededGenerator(seed: seed)
    self.sabotage = sabotage
  }

  func run() async -> [String] {
    w.agent.latency = { [self] in .milliseconds(random.pick([5, 200, 200, 3000])) }
    w.agent.refuses = { [self] _ in random.pick([true, false, false]) }
    w.model.views.onChange = { [self] in
      if let id = w.model.record.id, w.model.record.reply != nil,
        w.model.navigator.panes.visible.contains(.record)
      {
        mayBeRead.insert(id)
      }
    }
    for step in 0..<60 {
      act(step)
      await letTimePass(.milliseconds(random.pick([0, 20, 150, 600, 4000])))
    }
    w.agent.isRunning = true
    w.model.agentAppeared()
    await letTimePass(.seconds(60))
    check()
    w.agent.latency = { .zero }
    w.agent.refuses = { _ in false }
    w.model.views.onChange = {}
    return violations
  }

  private func act(_ step: Int) {
    let model = w.model
    let ids = w.model.list.rows.ids
    switch Int.random(in: 0..<27, using: &random) {
    case 23, 24: edit("title \(step)")
    case 25, 26: model.editors.save("title")
    case 20, 21: model.undo.takeBack()
    case 22: model.navigator.go(to: .drafts)
    case 0...3:
      if sabotage == .movingOnDiscards { w.replyKey.map(model.writes.discard) }
      model.navigator.moveSelection(by: random.pick([1, 1, -1]))
      if sabotage == .selectingReads { model.selection.mark(asRead: true) }
    case 4 where !ids.isEmpty:
      model.selection.select(Set((0..<random.pick([1, 1, 3])).map { _ in random.pick(ids) }))
    case 5...8: type("text \(step)")
    case 9...11: model.actions.sendReply()
    case 12: model.offers.target?.offers.last.map(model.actions.choose)
    case 13:
      w.replyKey.map { key in
        let draft = model.writes.drafts[key]
        model.writes.discard(key)
        typed[key] = nil
        replaced.append(draft ?? "")
      }
    case 14:
      model.navigator.go(to: random.pick([.unread, .all, .subscription("notes")]), mode: .changes)
    case 15: model.navigator.go(to: .subscription("notes"), mode: .records)
    case 16: model.navigator.resize(to: random.pick([360, 800, 1200]))
    case 17:
      if Bool.random(using: &random) {
        model.navigator.enterRecord()
      } else {
        model.navigator.goBack(from: model.navigator.panes.current)
      }
    case 18:
      mayBeRead.formUnion(model.selection.ids)
      model.selection.mark(asRead: Bool.random(using: &random))
    default: model.navigator.showWaitingRows()
    }
  }

  private func type(_ text: String) {
    guard var key = w.replyKey else { return }
    if sabotage == .sharedReplyBox { key = firstKey ?? key }
    firstKey = firstKey ?? key
    type(text, into: key)
  }

  private func edit(_ text: String) {
    guard w.model.record.reply != nil, let key = w.model.offers.target?.draft(.field("title"))
    else {
      return
    }
    w.model.editors.edit("title")
    type(text, into: key)
  }

  private func type(_ text: String, into key: Drafts.Key) {
    addressees[text] = Set(w.model.selection.ids.compactMap { try? w.agent.item($0).recordKey })
    typed[key] = text
    replaced.append(w.model.writes.drafts[key] ?? "")
    w.model.writes.type(text, into: key)
  }

  /// A row leaves the selection only with its record, or at the end of an action on several rows.
  private func letTimePass(_ span: Duration) async {
    let selection = w.model.list.rows.selection
    let mayShrink = w.model.writes.batch != nil || w.model.list.place == .drafts
    let goneBefore = selection.filter(isGone)
    switch Int.random(in: 0..<12, using: &random) {
    case 0...3:
      w.agent.change(
        "n\(Int.random(in: 0..<12, using: &random))",
        ["stars": .int64(.random(in: 0..<99, using: &random))])
      if sabotage == .arrivalSelects { w.model.navigator.moveSelection(by: -1) }
    case 10 where w.agent.isRunning && random.pick([true, false, false]):
      w.agent.vanish("n\(Int.random(in: 0..<12, using: &random))")

    case 4 where w.agent.isRunning:
      w.agent.isRunning = false
      w.model.agentLeft()
    case 5...9 where !w.agent.isRunning:
      w.agent.isRunning = true
      w.model.agentAppeared()
    default: break
    }
    await w.clock.advance(by: span)
    let now = w.model.list.rows.selection
    let mustStay = mayShrink ? [] : selection.subtracting(goneBefore).filter { !isGone($0) }
    if !now.isSubset(of: selection) || !now.isSuperset(of: mustStay) {
      violations.append("selection moved from \(selection) to \(now)")
    }
    if !w.agent.isRunning, w.model.sidebar.contains(where: { $0.health != nil }) {
      violations.append("health claimed")
    }
  }

  private func isGone(_ id: String) -> Bool { (try? w.agent.item(id)) == nil }

  private func check() {
    for (key, text) in w.agent.written where addressees[text]?.contains(key) == false {
      violations.append("misdirected \(text) to \(key)")
    }
    let folder = w.locations.drafts(of: "test")
    let kept = Files.names(in: folder).filter { $0.contains(".action.") || $0.contains(".field.") }
      .compactMap {
        try? Files.read(folder + "/" + $0)
      }.map {
        String(decoding: $0, as: UTF8.self)
      }
    func isAmong(_ texts: [String], _ text: String) -> Bool {
      texts.contains { $0.split(separator: "\n").contains(text[...]) }
    }
    for text in w.agent.withdrawn.flatMap({ $0.split(separator: "\n").map(String.init) })
    where !isAmong(kept + replaced, text)
      && w.agent.written.count(where: { isAmong([$0.text], text) }) < 2
    {
      violations.append("lost \(text) by undoing")
    }
    let listed = w.model.writes.drafts.all.map(\.text)
    // An editor that holds just what its field does is no draft.
    let titles = w.agent.records.values.compactMap { $0["title"]?.string }
    for text in typed.values where isAmong(kept, text) && !isAmong(listed + titles, text) {
      violations.append("out of reach \(text)")
    }
    for (key, text) in typed where !isAmong(kept, text) {
      let reached = Set(w.agent.written.filter { isAmong([$0.text], text) }.map(\.recordKey))
      // The text of several rows moves on to those that failed, where the user may replace it.
      let isSettled = addressees[text]?.count == 1 ? reached == addressees[text] : !reached.isEmpty
      if !isSettled { violations.append("lost \(text) of \(key.recordKey)") }
    }
    for id in w.agent.markedRead where !mayBeRead.contains(id) {
      violations.append("read unseen \(id)")
    }
  }
}

struct WindowSimulationTests {
  private func violations(seed: UInt64, sabotage: WindowSimulation.Sabotage? = nil) async throws
    -> [String]
  {
    nonisolated(unsafe) var found: [String] = []
    try await WindowBench.run(seed: seed, records: 8) {
      found = await WindowSimulation($0, seed: seed, sabotage: sabotage).run()
    }
    return found
  }

  @Test func seededSchedulesLoseNoTextReadNothingUnseenAndKeepTheSelection() async throws {
    for seed in scheduleSeeds {
      let found = try await violations(seed: seed)
      #expect(found == [], "seed \(seed)")
    }
  }

  @Test(arguments: WindowSimulation.Sabotage.allCases)
  fileprivate func theSimulationFailsWhenAFaultIsPutBack(sabotage: WindowSimulation.Sabotage)
    async throws
  {
    var found: [String] = []
    for seed: UInt64 in 0..<200 where !found.contains(where: { $0.hasPrefix(sabotage.rawValue) }) {
      found += try await violations(seed: seed, sabotage: sabotage)
    }
    #expect(found.contains { $0.hasPrefix(sabotage.rawValue) })
  }
}
