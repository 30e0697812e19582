import CloudKitModel
import Platform

/// Shows long work: as text, and on a terminal as a bar.
@MainLoop
final class ProgressBar {
  private static let width = 20

  private var frame = 0

  /// Such as `first scan, 4200 records`, for the `progress` of a subscription's status.
  static func text(for progress: JSON, withBar: Bool, frame: Int = 0) -> String {
    let work = (progress["work"].string ?? "").replacing("first-", with: "first ")
    let done = progress["done"].integer ?? 0
    guard let total = progress["total"].integer, total > 0 else {
      // Without a total, a block travels to show that the work goes on.
      let start = frame % width
      return (withBar ? bar { ($0 - start + width) % width < 4 } : "") + "\(work), \(done) records"
    }
    return (withBar ? bar { Int64($0) * total < done * Int64(width) } : "")
      + "\(work), \(done) of \(total)"
  }

  private static func bar(isFilled: (Int) -> Bool) -> String {
    "[" + (0..<width).map { isFilled($0) ? "#" : "-" }.joined() + "] "
  }

  /// Draws a subscription's status over the last one.
  func show(_ status: JSON) {
    guard status["progress"] != .null else { return }
    frame += 1
    Terminal.showTransient(
      "\(status["name"].string ?? ""): \(Self.text(for: status["progress"], withBar: true, frame: frame))"
    )
  }

  func clear() { if frame > 0 { Terminal.showTransient("") } }
}
