import CloudKitModel
import Configuration
import Platform

/// The window's size and list when it was last closed.
package struct WindowMemory: Sendable, Equatable {
  package var width: Int
  package var height: Int
  package var isMaximized: Bool
  package var place: Place
  package var mode: ListMode

  package init(locations: Locations) {
    let json = (try? JSON(parsing: Files.read(Self.path(in: locations), atMost: 1 << 16))) ?? .null
    width = min(Int(json["width"].integer ?? 1060), 16_000)
    height = min(Int(json["height"].integer ?? 680), 16_000)
    isMaximized = json["maximized"].isTrue
    mode = ListMode(named: json["mode"]) ?? .changes
    place =
      json["subscription"].string.map(Place.subscription) ?? json["account"].string.map(
        Place.account) ?? (json["all"].isTrue ? .all : .unread)
  }

  package func save(in locations: Locations) throws {
    var json: JSON = [
      "width": width, "height": height, "maximized": isMaximized, "mode": mode.rawValue,
      "all": place == .all, "subscription": place.subscription,
    ]
    if case .account(let name) = place { json["account"] = name.json }
    try Files.write(json.bytes, to: Self.path(in: locations))
  }

  private static func path(in locations: Locations) -> String { locations.state + "/window.json" }
}
