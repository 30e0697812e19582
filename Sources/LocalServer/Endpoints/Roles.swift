import CloudKitModel
import Platform

/// Security roles, which govern the public database of a server with a schema.
extension LocalCloud {
  /// What Apple's console gives a new type.
  private static let defaultGrants: [ContainerSchema.Right: Set<String>] = [
    .read: ["_world"], .create: ["_icloud"], .write: ["_creator"],
  ]

  package struct UnknownRole: Error, CustomStringConvertible {
    let name: String
    let known: Set<String>

    package var description: String {
      "the schema has no role \(name). "
        + (known.isEmpty
          ? "Add CREATE ROLE \(name); to it, and a GRANT"
          : "Choose from \(known.sorted().joined(separator: ", "))")
    }
  }

  /// - Parameter user: A name as it signs in, or `key ID` for a server key.
  package func give(role: String, to user: String) throws(UnknownRole) {
    let known = options.schema?.roles ?? []
    guard known.contains(role) else { throw UnknownRole(name: role, known: known) }
    roles[Self.userRecordName(of: user), default: []].insert(role)
  }

  /// - Parameter user: `nil` for an API token alone.
  func allows(
    _ user: String?, to right: ContainerSchema.Right, _ record: Record, in zone: StoredZone
  ) -> Bool {
    guard zone.isPublic, let type = options.schema?.types.first(where: { $0.name == record.type })
    else { return true }
    var held: Set<String> = ["_world"]
    if let user {
      held.formUnion(roles[user, default: []].union(["_icloud"]))
      if record.created?.user == user { held.insert("_creator") }
    }
    return !held.isDisjoint(with: (type.grants.nonEmpty ?? Self.defaultGrants)[right] ?? [])
  }
}

extension APICall {
  func mayRead(_ record: Record, in zone: StoredZone) -> Bool {
    if case .console = caller { return true }
    return cloud.allows(caller.user, to: .read, record, in: zone)
  }

  func require(_ right: ContainerSchema.Right, on record: Record, in zone: StoredZone) throws {
    if case .console = caller { return }
    let isReadOnly = scope == .shared && right != .read && cloud.faults.readOnlyShares
    guard !isReadOnly, cloud.allows(caller.user, to: right, record, in: zone) else {
      throw CloudKitError(.accessDenied, "\(right.rawValue) operation not permitted")
    }
  }
}
