import CloudKitModel

extension JSON {
  private static let printedKeyStart = "AnyHashable("
  private static let numericPushKeys = [
    "badge", "content-available", "mutable-content", "ce", "dbs", "fo",
  ]

  /// A push's dictionary: as JSON, or as Swift or Objective-C prints it in Xcode's console.
  package init(printedPush text: String) throws {
    let printed = text.trimmed
    guard !printed.isEmpty else { throw ValueError("this is empty. Give a push's dictionary") }
    let list: String
    if !printed.hasPrefix("{"), let start = printed.firstRange(of: "[" + Self.printedKeyStart) {
      list = Self.propertyList(fromSwiftMembers: printed[start.upperBound...])
    } else if printed.hasPrefix("{"), printed.dropLast().trimmed.hasSuffix(";") {
      list = printed
    } else {
      self = try JSON(parsing: text)
      return
    }
    self = try PropertyList(Array(list.utf8)).json.restoringNumbers
  }

  /// Swift prints the outer dictionary its own way, and the inner ones as property lists. What
  /// follows the last bracket, such as the end of `Optional(…)`, is no part of it.
  private static func propertyList(fromSwiftMembers text: Substring) -> String {
    let inside = text[..<(text.lastIndex(of: "]") ?? text.endIndex)]
    let members = inside.split(separator: ", " + printedKeyStart).map { member in
      let parts = member.split(separator: "): ", maxSplits: 1)
      guard parts.count == 2 else { return String(member) }
      let value = parts[1].trimmed
      let isBareText = !["{", "(", "\""].contains { value.hasPrefix($0) }
      return "\(parts[0]) = \(isBareText ? value.json.serialized : value);"
    }
    return "{\(members.joined())}"
  }

  /// A printed property list has only text. The record's own fields, under `af`, stay so.
  private var restoringNumbers: JSON {
    var json = self
    for (key, value) in object ?? [:] where key != "af" {
      if Self.numericPushKeys.contains(key), let number = value.integer {
        json[key] = .integer(number)
      } else {
        json[key] = value.restoringNumbers
      }
    }
    return json
  }
}
