import CloudKitModel
import Platform

/// The stream of events, and a ring of the latest. Whatever leaves it has passed its ``mask``.
@MainLoop
package final class EventLog {
  /// The process's, unless a simulation has put its own in place.
  @TaskLocal package static var current: EventLog = EventLog(writesToTerminal: true)

  private static let capacity = 500
  private static let byteLimit = 256 << 10
  /// Old events go this many at a time, since the rest must move up.
  private static let slack = 20

  package var mask: Mask = Mask()
  /// Every event goes to standard error too, and not only the agent's own remarks.
  package var isVerbose: Bool = false
  package var archive: HARFile?
  /// How many events there have been. A reader goes on from here.
  package private(set) var position: Int = 0
  let writesToTerminal: Bool
  /// A line of JSON for each event. As one block it keeps no scattered pages of the heap in use.
  private var lines: [UInt8] = []
  private var lineCount = 0
  private var readers: [Wakeup] = []

  package nonisolated init(writesToTerminal: Bool) { self.writesToTerminal = writesToTerminal }

  package func record(_ event: Event) {
    if lines.isEmpty { lines.reserveCapacity(Self.byteLimit) }
    let line = event.json.bytes + [UInt8(ascii: "\n")]
    while !lines.isEmpty,
      lineCount >= Self.capacity + Self.slack || lines.count + line.count > Self.byteLimit
    {
      dropOldest()
    }
    lines += line
    lineCount += 1
    position += 1
    for reader in readers { reader.ring() }
    if isVerbose, let shown = Event(json: mask.apply(to: event.json, hiding: .secrets)) {
      Terminal().printError(shown.line)
    }
  }

  /// The events that are still held, oldest first.
  package func events(after start: Int = 0, of account: String? = nil, hiding level: Mask.Level)
    -> [Event]
  {
    lines.split(separator: UInt8(ascii: "\n")).suffix(max(position - start, 0))
      .compactMap { try? JSON(parsing: Array($0)) }
      .filter { account == nil || $0["account"].string == account }
      .compactMap { Event(json: mask.apply(to: $0, hiding: level)) }
  }

  /// Returns once there is an event after `start`, or the task is cancelled.
  package func waitForEvent(after start: Int) async {
    guard position == start else { return }
    let reader = Wakeup()
    readers.append(reader)
    await reader.wait()
    readers.removeAll { $0 === reader }
  }

  private func dropOldest() {
    var end = 0
    for _ in 0..<min(Self.slack, lineCount) {
      end = (lines[end...].firstIndex(of: UInt8(ascii: "\n")) ?? end) + 1
      lineCount -= 1
    }
    lines.removeFirst(end)
  }
}
