import CloudKitModel

package enum Urgency: String, Sendable, CaseIterable, Comparable, JSONRepresentable {
  case low, normal, critical

  package static func < (left: Self, right: Self) -> Bool {
    left != right && (left == .low || right == .critical)
  }
}
