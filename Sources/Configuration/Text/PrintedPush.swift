import CloudKitModel

extension JSON {
  /// A push's dictionary, as JSON or as Xcode's console prints it.
  package init(printedPush text: String) throws {
    let printed = text.trimmed
    guard printed.hasPrefix("[AnyHashable(") else {
      self = try JSON(parsing: text)
      return
    }
    // Swift prints the outer dictionary its own way, and the inner ones as property lists.
    let members = printed.dropFirst("[AnyHashable(".count).dropLast().split(
      separator: ", AnyHashable(")
    let list =
      "{" + members.map { $0.replacing("):", with: " =", maxReplacements: 1) + ";" }.joined() + "}"
    self = try PropertyList(Array(list.utf8)).json.restoringNumbers
  }

  /// Such a list has only text.
  private var restoringNumbers: JSON {
    var json = self
    for (key, value) in object ?? [:] where key != "af" {
      let isNumber = ["badge", "content-available", "mutable-content", "ce", "dbs", "fo"].contains(
        key)
      json[key] =
        value.string.flatMap { isNumber ? Int64($0) : nil }.map(JSON.integer)
        ?? value.restoringNumbers
    }
    return json
  }
}
