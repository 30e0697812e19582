import CloudKitModel

extension JSON {
  private static let encodedLimit = 64 << 10

  /// What a bytes field holds, if it is JSON, a property list or an archive of plain values. Apps
  /// store their lists and structures so.
  init?(encodedIn bytes: [UInt8]) {
    guard bytes.count <= Self.encodedLimit, let first = bytes.first(where: { $0 > 0x20 }) else {
      return nil
    }
    let decoded: JSON?
    if bytes.starts(with: BinaryPropertyList.signature) {
      decoded = BinaryPropertyList.read(bytes).flatMap {
        $0["$archiver"].present == nil ? $0 : KeyedArchive.root(of: $0)
      }
    } else if bytes.starts(with: "<?xml".utf8) {
      // Foundation's reader recurses without a limit.
      let isSmall = bytes.count { $0 == UInt8(ascii: "<") } <= 400
      decoded = isSmall ? (try? PropertyList(bytes))?.json.present : nil
    } else {
      decoded = "[{\"".utf8.contains(first) ? try? JSON(parsing: bytes) : nil
    }
    guard let decoded else { return nil }
    self = decoded
  }
}

/// Reads the texts, numbers and collections of an `NSKeyedArchiver` archive as data. No class is looked at.
private struct KeyedArchive {
  let objects: JSON
  /// Objects can refer to one another in circles, or to one object many times.
  var budget = 1 << 17

  static func root(of archive: JSON) -> JSON? {
    var reader = KeyedArchive(objects: archive["$objects"])
    return reader.value(archive["$top"]["root"], depth: 0)
  }

  private mutating func value(_ link: JSON, depth: Int) -> JSON? {
    guard depth < 8, let index = link[BinaryPropertyList.linkKey].integer else { return nil }
    let object = objects[Int(index)]
    let text = object.string ?? object["NS.string"].string
    budget -= 16 + (text?.utf8.count ?? 0)
    guard budget > 0 else { return nil }
    if let text { return text == "$null" ? .null : .string(text) }
    guard object.object != nil else { return object.scalarText == nil ? nil : object }
    if object["NS.relative"].present != nil {
      return value(object["NS.relative"], depth: depth + 1)
    }
    guard let members = values(object["NS.objects"], depth: depth) else { return nil }
    guard object["NS.keys"].present != nil else { return .array(members) }
    return values(object["NS.keys"], depth: depth).map { keys in
      .object(Dictionary(zip(keys.map { $0.scalarText ?? "" }, members)) { $1 })
    }
  }

  private mutating func values(_ links: JSON, depth: Int) -> [JSON]? {
    guard let links = links.array else { return nil }
    var members: [JSON] = []
    for link in links {
      guard let member = value(link, depth: depth + 1) else { return nil }
      members.append(member)
    }
    return members
  }
}
