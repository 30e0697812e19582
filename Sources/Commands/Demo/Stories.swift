import CloudKitClient
import CloudKitModel
import Configuration
import Platform

extension Demonstration {
  static let houseZone = ZoneID(name: "HouseZone")

  static func configuration(server: WebAddress, applied: String) -> String {
    """
    [agent]
    in-foreground = alert,sound,badge
    tray = false
    secrets = file

    [account demo]
    server = \(server.text)
    container = iCloud.org.ckbell.demo
    environment = development
    api-token = demo

    [subscription houses]
    zone = \(houseZone.name)
    record-type = House
    fires-on = create
    title = A new house in {city}
    body = {address}, {bedrooms} bedrooms
    image = photo

    [subscription whistles]
    database = public
    record-type = Whistle
    predicate = genre IN {'Jazz', 'Blues'}
    fires-on = create
    title = A new {genre} whistle
    body = {comments}

    [subscription artworks]
    database = public
    record-type = Artwork
    fires-on = create
    title = New from {artist.name}
    body = {title}

    [action favourite]
    subscriptions = artworks
    label = Favourite
    set = isFavourite=1 favouredAt:date={@now}

    [subscription settings]
    record-type = Settings
    silent = true
    on-change = cp -- {@file} "\(applied)"

    """
  }

  func newHouse(in database: CloudDatabase) async throws {
    Terminal().print("\n1. Another device saves a House with a photo in a private zone.")
    let photo = try await database.upload(
      PackageResources.house_png, field: "photo", recordType: "House", in: Self.houseZone)
    let fields: [String: FieldValue] = [
      "address": .string("12 Orchard Lane"), "city": .string("York"), "bedrooms": .int64(3),
      "price": .int64(385_000), "listed": .timestamp(clock.now), "photo": .asset(photo),
      "features": .list(.string, [.string("Garden"), .string("Solar panels")]),
      "location": .location(Location(latitude: 53.96, longitude: -1.08)),
    ]
    try await save(
      Record(name: "orchard-lane", type: "House", fields: fields), to: database, in: Self.houseZone)
    try await click(on: "orchard-lane")
  }

  func newWhistle(in database: CloudDatabase) async throws {
    Terminal().print(
      "\n2. Two Whistles appear in the public database: Metal, then Jazz. You follow Jazz and Blues."
    )
    for genre in ["Metal", "Jazz"] {
      let fields: [String: FieldValue] = [
        "genre": .string(genre), "comments": .string("What is this tune? I heard it on the bus."),
      ]
      try await save(Record(name: genre, type: "Whistle", fields: fields), to: database)
    }
    try await click(on: "Jazz")
    Terminal().print(
      "   Notifications for the Metal one: \(items.count { $0.address?.name == "Metal" })")
  }

  func newArtwork(in database: CloudDatabase) async throws {
    Terminal().print(
      "\n3. An Artwork appears that refers to its Artist. Its banner has the artist's name, and a button of yours."
    )
    try await save(
      Record(name: "hokusai", type: "Artist", fields: ["name": .string("Katsushika Hokusai")]),
      to: database)
    let fields: [String: FieldValue] = [
      "title": .string("The Great Wave off Kanagawa"),
      "artist": .reference(Reference(recordName: "hokusai")),
    ]
    try await save(Record(name: "wave", type: "Artwork", fields: fields), to: database)
    try await press("Favourite", on: "wave")
    let written = try await database.lookup(["wave"])["wave"]?["isFavourite"]?.plainText
    Terminal().print(
      written.map { "   The record now has isFavourite = \($0), and that rang nothing here." }
        ?? "   The record was left as it is.")
  }

  func changedSettings(in database: CloudDatabase) async throws {
    Terminal().print(
      "\n4. The Settings record changes. Its subscription is silent, and runs on-change.")
    try await save(
      Record(name: "settings", type: "Settings", fields: ["theme": .string("dark")]), to: database)
    var theme: String?
    try await until("on-change to run") {
      theme =
        (try? JSON(parsing: Files.read(appliedSettingsPath)))?["fields"]["theme"]["value"].string
      return theme != nil
    }
    Terminal().print("   With no banner, on-change got theme = \(theme ?? "")")
  }
}
