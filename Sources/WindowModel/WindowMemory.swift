import CloudKitModel
import Configuration
import Platform

/// The window's size and lists when it was last closed.
package struct WindowMemory: Sendable, Equatable {
  package var width: Int
  package var height: Int
  package var isMaximized: Bool
  package var place: Place
  package var outlooks: [Place: Outlook] = [:]

  package init(locations: Locations) {
    let json = (try? JSON(parsing: Files.read(Self.path(in: locations), atMost: 1 << 20))) ?? .null
    width = min(Int(json["width"].integer ?? 1060), 16_000)
    height = min(Int(json["height"].integer ?? 680), 16_000)
    isMaximized = json["maximized"].isTrue
    place = Place(json: json)
    for list in [json] + json["lists"].elements {
      var outlook = Outlook(mode: ListMode(named: list["mode"]) ?? .changes)
      outlook.predicate = list["where"].string ?? ""
      outlook.sort = list["sort"].string
      outlooks[Place(json: list)] = outlook
    }
  }

  package func save(in locations: Locations) throws {
    var json = place.json ?? [:]
    json["width"] = width.json
    json["height"] = height.json
    json["maximized"] = isMaximized.json
    json["lists"] = .array(
      outlooks.compactMap { place, outlook in
        guard var list = place.json, outlook != Outlook() else { return nil }
        list["mode"] = outlook.mode.rawValue.json
        list["where"] = outlook.predicate.json
        list["sort"] = outlook.sort?.json ?? .null
        return list
      })
    try Files.write(json.bytes, to: Self.path(in: locations))
  }

  private static func path(in locations: Locations) -> String { locations.state + "/window.json" }
}
