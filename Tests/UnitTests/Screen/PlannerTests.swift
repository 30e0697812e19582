import Configuration
import Desktop
import Testing
import Vocabulary

@testable import Agent

struct PlannerTests {
  /// A situation at second 100, with a burst of 2 and one item waiting, until `change` has had its say.
  struct Row: Sendable, CustomTestStringConvertible {
    let testDescription: String
    let step: @Sendable () -> Step
    let change: @Sendable (inout Situation) -> Void

    init(
      _ name: String, _ step: @autoclosure @escaping @Sendable () -> Step,
      _ change: @escaping @Sendable (inout Situation) -> Void
    ) {
      testDescription = name
      self.step = step
      self.change = change
    }
  }

  static let item = Candidate(sequence: 1, key: "a")

  static func show(
    _ urgency: Urgency = .normal, _ appearance: Appearance = .popUp, sounds: Bool = true
  ) -> Step {
    .show(item, urgency: urgency, as: appearance, sounds: sounds)
  }

  static func fill(_ situation: inout Situation, with urgency: Urgency, count: Int = 2) {
    for _ in 0..<count { situation.memory.noteInterruption(urgency, at: .seconds(95)) }
  }

  static func missed(_ count: Int) -> Queue {
    Queue(
      isMissed: true,
      candidates: (0..<count).map {
        Candidate(sequence: Int64($0 + 1), key: $0 == 0 ? "a" : "\($0)")
      })
  }

  static let rows: [Row] = [
    Row("an item pops up and sounds", show()) { _ in },
    Row("nothing waits", .rest(nil)) { $0.queues = [] },
    Row("there is no daemon", .rest(nil)) { $0.screen = nil },
    Row("only the badge is wanted", .pass(queue: 0, sounds: false, because: .silent)) {
      $0.queues[0].cues = [.badge]
    },
    Row("a sound alone needs room too", .pass(queue: 0, sounds: false, because: .silent)) {
      $0.queues[0].cues = [.sound]
      fill(&$0, with: .normal)
    },
    Row("a full burst folds", .fold(queues: [0], into: .ordinary, isNews: true)) {
      fill(&$0, with: .normal)
    },
    Row("a burst that goes on only grows", .fold(queues: [0], into: .ordinary, isNews: false)) {
      fill(&$0, with: .normal)
      $0.memory.lastFolds[.ordinary] = .seconds(96)
    },
    Row("burst 0 never folds", show()) {
      $0.burst = 0
      fill(&$0, with: .normal, count: 50)
    },
    Row("low items leave the room of normal ones", show()) { fill(&$0, with: .low) },
    Row("normal items take the room of low ones", .fold(queues: [0], into: .ordinary, isNews: true))
    {
      $0.queues[0].urgency = .low
      fill(&$0, with: .normal)
    },
    Row("a critical item comes first and needs no room", show(.critical)) {
      $0.queues = [
        Queue(candidates: [Candidate(sequence: 0, key: "b")]),
        Queue(urgency: .critical, candidates: [item]),
      ]
      fill(&$0, with: .normal)
    },
    Row("a sixth critical item folds", .fold(queues: [0], into: .critical, isNews: true)) {
      $0.queues[0].urgency = .critical
      fill(&$0, with: .critical, count: 5)
    },
    Row("three missed records are shown singly", show()) { $0.queues = [missed(3)] },
    Row("four fold", .fold(queues: [0], into: .ordinary, isNews: true)) { $0.queues = [missed(4)] },
    Row("a backlog is seen whole", .rest(nil)) {
      $0.queues = [missed(1)]
      $0.queues[0].isCatchingUp = true
    },
    Row("a critical item does not wait for it", show(.critical)) {
      $0.queues = [missed(4)]
      $0.queues[0].isCatchingUp = true
      $0.queues[0].urgency = .critical
    },
    Row("a mute postpones a critical item", .postpone(queue: 0, because: .muted)) {
      $0.queues[0].hold = .mute(nil)
      $0.queues[0].urgency = .critical
    },
    Row("quiet hours do not", show(.critical)) {
      $0.queues[0].hold = .quietHours(.seconds(60))
      $0.queues[0].urgency = .critical
    },
    Row("what is postponed waits for the end", .rest(.seconds(60))) {
      $0.queues[0].hold = .quietHours(.seconds(60))
      $0.queues[0].isPostponed = true
    },
    Row("a record is drawn once a second", .rest(.milliseconds(500))) {
      $0.memory.noteDrawing(of: "a", as: .popUp, at: .seconds(99.5))
    },
    Row("a showing banner is redrawn in place, silently", show(.normal, .inPlace, sounds: false)) {
      $0.memory.noteDrawing(of: "a", as: .popUp, at: .seconds(98))
      $0.memory.noteSound(for: "a", urgency: .normal, at: .seconds(98))
    },
    Row("a rise in urgency sounds again", show(.critical)) {
      $0.queues[0].urgency = .critical
      $0.memory.noteSound(for: "a", urgency: .normal, at: .seconds(98))
    },
    Row("an older banner pops up anew", show()) {
      $0.memory.noteDrawing(of: "a", as: .popUp, at: .seconds(94))
    },
    Row("a busy record waits for room", .rest(.seconds(5))) {
      $0.memory.noteDrawing(of: "a", as: .popUp, at: .seconds(95))
      fill(&$0, with: .normal)
    },
    Row("a twin has spoken", .join(key: "a")) {
      $0.queues[0].candidates[0].twin = .init(wording: .generic, urgency: .normal)
    },
    Row("a growing summary is redrawn", .showSummary(.ordinary, as: .inPlace)) {
      $0.summaries[.ordinary] = .init(presence: .shown, due: .redraw)
    },
    Row("unless it was dismissed", .leaveDismissed(.ordinary)) {
      $0.summaries[.ordinary] = .init(presence: .dismissed, due: .redraw)
    },
    Row("or has gone with its daemon", .showSummary(.ordinary, as: .popUp)) {
      $0.summaries[.ordinary] = .init(presence: .absent, due: .redraw)
    },
    Row("old banners are rearmed last", .rearm) {
      $0.queues = []
      $0.hasUnarmedBanners = true
    },
  ]

  @Test(arguments: rows)
  func eachSituationHasItsStep(row: Row) {
    var situation = Situation(
      now: .seconds(100), burst: 2, screen: ScreenAbilities(),
      queues: [Queue(candidates: [Self.item])]
    )
    row.change(&situation)
    #expect(Planner.step(in: situation) == row.step())
  }
}
