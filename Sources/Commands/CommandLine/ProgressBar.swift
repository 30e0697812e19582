import AgentAPI
import CloudKitModel
import Platform
import Vocabulary

/// Shows long work: as text, and on a terminal as a bar.
@MainLoop
final class ProgressBar {
  private static let width = 20

  private var frame = 0

  /// Such as `first scan, 4200 records`.
  static func text(for progress: Progress, withBar: Bool, frame: Int = 0) -> String {
    let work = progress.work == .firstScan ? "first scan" : progress.work.rawValue
    let done = progress.done
    guard let total = progress.total, total > 0 else {
      // Without a total, a block travels to show that the work goes on.
      let start = frame % width
      return (withBar ? bar { ($0 - start + width) % width < 4 } : "") + "\(work), \(done) records"
    }
    return (withBar ? bar { $0 * total < done * width } : "")
      + "\(work), \(done) of \(total)"
  }

  private static func bar(isFilled: (Int) -> Bool) -> String {
    "[" + (0..<width).map { isFilled($0) ? "#" : "-" }.joined() + "] "
  }

  /// Draws a subscription's progress over the last one.
  func show(_ status: SubscriptionStatus) {
    guard let progress = status.progress else { return }
    frame += 1
    Terminal().showTransient(
      "\(status.name): \(Self.text(for: progress, withBar: true, frame: frame))")
  }

  func clear() { if frame > 0 { Terminal().showTransient("") } }
}
