import CloudKitClient
import CloudKitModel
import Platform
import Rendering

/// The zones of the shared database, in which each owner's may have the same name.
@MainLoop
struct SharedZones {
  private let database: CloudDatabase
  private let zones: [ZoneID]

  init(in database: CloudDatabase) async throws {
    self.database = database
    zones = try await database.zones()
  }

  /// - Parameter owner: A user's record name, or what the share calls them.
  func zone(named name: String?, owner: String?) async throws -> ZoneID {
    let named = zones.filter { $0.name == name }
    guard let name, !named.isEmpty else {
      let problem =
        name.map { "Nobody shares a zone \($0) with you." } ?? "The shared database needs --zone."
      throw ValueError(problem + (try await listing(zones)))
    }
    if owner == nil, named.count == 1 { return named[0] }
    if let owned = named.first(where: { $0.owner == owner }) { return owned }
    var called: [ZoneID] = []
    for zone in named where owner != nil {
      if try await nameOfOwner(zone)?.lowercased() == owner?.lowercased() { called.append(zone) }
    }
    guard called.count == 1 else {
      let problem =
        if let owner, called.isEmpty { "\(owner) shares no zone \(name) with you." } else {
          "Several people share a zone \(name) with you, so say whose is meant."
        }
      throw ValueError(problem + (try await listing(named)))
    }
    return called[0]
  }

  private func listing(_ zones: [ZoneID]) async throws -> String {
    guard !zones.isEmpty else { return " No zone is shared with you." }
    var lines = [" Choose from:"]
    for zone in zones.prefix(50) {
      let name = try await nameOfOwner(zone).map { "  (\($0))" } ?? ""
      lines.append("  --zone \(zone.name) --owner \(zone.owner ?? "")\(name)".printableLine)
    }
    return lines.joined(separator: "\n")
  }

  private func nameOfOwner(_ zone: ZoneID) async throws -> String? {
    let share = try await database.lookup([Record.zoneShareName], in: zone)[Record.zoneShareName]
    return zone.owner.flatMap { share?.nameOfParticipant($0) }
  }
}
