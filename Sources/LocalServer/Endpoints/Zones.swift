import CloudKitModel

extension APICall {
  func listZones() throws -> JSON {
    let standard = scope == .shared ? [] : [try zone(.null)]
    let custom = try customZones().filter { !$0.isDeleted }
    return ["zones": try (standard + custom).map(describe)]
  }

  func lookupZones() throws -> JSON {
    [
      "zones": try batch("zones").map { id in
        try entry(for: ["zoneID": id]) { try describe(zone(id)) }
      }
    ]
  }

  func modifyZones() throws -> JSON {
    guard scope == .private else {
      throw CloudKitError(.badRequest, "only the private database has zones of its own")
    }
    let user = try signedInUser()
    let entries = try batch("operations").map { operation in
      let id = operation["zone"]["zoneID"]
      return try entry(for: ["zoneID": id]) {
        guard let name = ZoneID(json: id)?.name.nonEmpty, !name.hasPrefix("_") else {
          throw CloudKitError(.badRequest, "a custom zone needs a name that does not start with _")
        }
        switch operation["operationType"].string {
        case "create":
          return try describe(
            store.zone(named: name, owner: user, in: space)
              ?? store.createZone(named: name, owner: user, in: space))
        case "delete":
          let zone = try zone(id)
          try store.database.transaction { try store.delete(zone) }
          try cloud.announce([], in: zone, except: clientID)
          return ["zoneID": zone, "deleted": true]
        default: throw CloudKitError(.badRequest, "operationType must be create or delete")
        }
      }
    }
    return ["zones": entries]
  }

  /// Deleted ones too, by their latest change.
  func customZones() throws -> [StoredZone] {
    guard scope != .public else { return [] }
    return try store.zones(of: signedInUser(), scope: scope, in: space).filter { !$0.id.isDefault }
  }

  private func describe(_ zone: StoredZone) throws -> JSON {
    let isCustom = !zone.id.isDefault
    // The list of shared zones counts an invitation as a change; a zone's own feed does not.
    let sequence = try store.zone(row: zone.row)?.sequence ?? zone.sequence
    return [
      "zoneID": zone, "atomic": isCustom,
      "syncToken": isCustom
        ? SyncToken(epoch: store.epoch, feed: zone.row, sequence: sequence).text : nil,
    ]
  }
}
