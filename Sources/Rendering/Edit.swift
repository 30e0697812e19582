import CloudKitModel

/// What differs between two versions of a record, in the fields that a person sees.
package struct Edit {
  private struct Difference {
    let name: String
    let old: FieldValue?
    let new: FieldValue?
    let role: FieldRole
  }

  private static let listedLimit = 3
  private static let valueLimit = 40

  private let differences: [Difference]

  /// - Parameter ignored: The names of fields to leave out, with or without Core Data's prefix.
  package init(from old: Record, to new: Record, ignoring ignored: [String] = []) {
    let ignoredNames = Set(ignored.map(CoreData.plain))
    let changes = new.displayedChanges(since: old).filter { !ignoredNames.contains($0.name) }
    differences = changes.map { change in
      let roles = [change.old, change.new].compactMap(\.self).map {
        FieldRole(name: change.name, value: $0)
      }
      return Difference(
        name: change.name, old: change.old, new: change.new, role: roles.min() ?? .empty)
    }.sorted { ($0.role, $0.name) < ($1.role, $1.name) }
  }

  package var isEmpty: Bool { differences.isEmpty }

  /// Such as `status: open → fixed`. Sort keys and the like are named only if nothing else changed.
  package var summary: String {
    let telling =
      differences.filter { $0.role < .machinery }.nonEmpty
      ?? differences.filter { $0.role != .empty }
    let rest = telling.count - Self.listedLimit
    let listed = telling.prefix(Self.listedLimit).map {
      "\($0.name): \(Self.words(for: $0))"
    }
    return (listed + (rest > 0 ? ["and \(rest) more"] : [])).joined(separator: "; ")
  }

  private static func words(for difference: Difference) -> String {
    let values = [difference.old, difference.new].compactMap(\.self)
    if values.contains(where: { $0.holdsSecret(named: difference.name) }) { return "changed" }
    var old = text(of: difference.old, as: difference.role)
    var new = text(of: difference.new, as: difference.role)
    // What the app keeps for itself may hold a secret under any name.
    let isAppsText =
      difference.role == .machinery
      && values.contains { [.string, .bytes].contains($0.members.first?.type) }
    guard !isAppsText, !values.contains(where: isOpaque), old != new else {
      return old.isEmpty ? "added" : new.isEmpty ? "removed" : "changed"
    }
    if max(old.count, new.count) > valueLimit {
      // Long texts are shown from the word in which they part.
      let common = zip(old, new).prefix { $0 == $1 }.map(\.0)
      let start =
        common.lastIndex(of: " ").map { max($0 + 1, common.count - 20) } ?? common.count - 10
      if start > 10 {
        old = "…" + old.dropFirst(start)
        new = "…" + new.dropFirst(start)
      }
    }
    return [old, new].map { $0.oneLine(limit: valueLimit).nonEmpty ?? "none" }.joined(
      separator: " → ")
  }

  private static func text(of value: FieldValue?, as role: FieldRole) -> String {
    switch (role, value) {
    case (.flag, .int64(0)): "no"
    case (.flag, .int64(1)): "yes"
    default: value?.readableText.trimmed ?? ""
    }
  }

  /// Whether two such values would tell a reader nothing side by side.
  private static func isOpaque(_ value: FieldValue) -> Bool {
    switch value.members.first {
    case .asset: true
    case .bytes(let bytes): JSON(encodedIn: bytes) == nil
    case .reference(let target): target.recordName.isIdentifier
    case .string(let text): text.isIdentifier
    default: false
    }
  }
}
