import CloudKitModel
import Platform

/// How many records to ask for at once, so that a reply fits the limits and the link.
struct PageSize {
  /// A reply that could have been asked for in smaller pages is given up after this long.
  static let patience = Duration.seconds(10)
  /// So is one of more bytes, which would take too long to parse in one turn of the loop.
  static let byteLimit = 4 << 20
  private static let largest = 200

  /// The reply was arriving too slowly.
  struct TooSlow: Error {}

  private(set) var count = largest

  /// Returns whether a smaller page may get past `error`.
  mutating func shrink(after error: any Error) -> Bool {
    guard count > 1 else { return false }
    if error is TooSlow {
      count = max(count / 4, 1)
    } else if error is SizeLimitError || (error as? JSONError)?.isTooLarge == true {
      count /= 2
    } else {
      return false
    }
    return true
  }

  /// A page grows again once a reply of twice the size would be in good time.
  mutating func noteReply(bytes: Int, taking time: Duration) {
    if time < Self.patience / 4, bytes < Self.byteLimit / 4 { count = min(count * 2, Self.largest) }
  }
}
