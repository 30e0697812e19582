import AgentAPI
import CloudKitModel
import FoundationEssentials
import Rendering

extension Relation {
  /// One for each type whose records may refer to the record `name`.
  ///
  /// A field counts if it has been seen to name a record of `type`. Where nothing shows what it names,
  /// it counts if it is called after the type, as `owningList` is after `ShoppingList`.
  ///
  /// - Parameters:
  ///   - records: Of any type, the most telling first.
  ///   - schema: The schema file's.
  package static func all(
    to name: String, ofType type: String, among records: [Record], schema: ContainerSchema?
  ) -> [Relation] {
    let type = CoreData.plain(type)
    var types: [String: String] = [:]
    for record in records { types[record.name] = record.type.map(CoreData.plain) }
    types[name] = type

    var seen: [Relation] = []
    var guessed: [Relation] = []
    var leadingElsewhere: Set<[String]> = []
    for record in records where !Dialect.isBookkeeping(type: record.type) {
      guard let recordType = record.displayType else { continue }
      for link in record.links {
        let relation = Relation(
          recordType: recordType, field: link.field, value: link.value(naming: name))
        switch types[link.target] ?? record.table(namedBy: link) {
        case type: seen.append(relation)
        case .some: leadingElsewhere.insert([recordType, link.field])
        case nil: if record.surelyLinks(by: link) { guessed.append(relation) }
        }
      }
    }
    for declared in schema?.types ?? [] {
      for field in declared.displayFields where field.type == .reference && !field.isList {
        guessed.append(
          Relation(
            recordType: declared.name, field: field.name,
            value: .reference(Reference(recordName: name))))
      }
    }
    let likely = guessed.filter {
      $0.field.lastWord == type.lastWord && !leadingElsewhere.contains([$0.recordType, $0.field])
    }
    return (seen + likely).grouped(by: \.recordType).map(\.members[0])
  }
}

extension Record {
  fileprivate func table(namedBy link: RecordLink) -> String? {
    dialect == .sqliteData ? SQLiteData.parts(ofName: link.target)?.table : nil
  }

  /// Core Data's names for records end in a UUID.
  fileprivate func surelyLinks(by link: RecordLink) -> Bool {
    !dialect.linksByText || UUID(uuidString: String(link.target.suffix(36))) != nil
  }
}

extension String {
  fileprivate var lastWord: Substring? { fieldLabel.split(separator: " ").last }
}
