import CloudKitModel

extension QueryFilter {
  /// What to write in place of this filter if it cannot match `field`; `nil` when it can.
  ///
  /// - Parameter findsPartsOfText: Whether `CONTAINS` works on text, as it does wherever ckbell evaluates it.
  func rewrite(for field: ContainerSchema.Field, named name: String, findsPartsOfText: Bool)
    -> String?
  {
    let sample = sampleValue(of: field.type)
    let not = comparator.isNegation ? "NOT " : ""
    if field.type == .asset || field.type == .bytes { return "It cannot be compared." }
    if comparator.searchesTokens {
      return field.type == .string ? nil : "Only text has words. Write \(name) == \(sample)."
    }
    if field.isList {
      let fits = comparator.isForLists && hasValues(fitting: field)
      return fits ? nil : "Write \(not)\(name) CONTAINS \(sample)."
    }
    if comparator.isForLists {
      guard field.type == .string else { return "Write \(not)\(name) == \(sample)." }
      if findsPartsOfText, [.listContains, .notListContains].contains(comparator) { return nil }
      let wordSearch = comparator.isNegation ? "" : ", or self CONTAINS \(sample) to find a word"
      return "Write \(not)\(name) BEGINSWITH \(sample)\(wordSearch)."
    }
    if hasValues(fitting: field) { return nil }
    if [.isIn, .notIn].contains(comparator) { return "Write \(not)\(name) IN {\(sample), …}." }
    return "Write \(name) \(comparator.symbol ?? "==") \(sample)."
  }

  /// For a comparison with the record's creation or last change, which needs no schema to be judged.
  var problemWithOwnTime: String? {
    let names: [QueryKey?: String] = [
      .system(.createdTimestamp): "creationDate", .system(.modifiedTimestamp): "modificationDate",
    ]
    guard let name = names[key] else { return nil }
    return rewrite(
      for: ContainerSchema.Field(name: name, .timestamp), named: name, findsPartsOfText: false
    )
    .map { "\(name) is of type TIMESTAMP. \($0)" }
  }

  private func hasValues(fitting field: ContainerSchema.Field) -> Bool {
    value.members.allSatisfy { member in
      switch member.type {
      case .int64: field.isNumber || field.type == .timestamp
      case .double: field.isNumber
      default: member.type == field.type
      }
    }
  }

  /// The filter's own value written as one of `type`, or an example where that cannot be done.
  private func sampleValue(of type: FieldType?) -> String {
    let written = value.members.first?.plainText.shortened(to: 40) ?? ""
    return switch type {
    case .string: "'\(written)'"
    case .reference: "REFERENCE('\(written)')"
    case .timestamp:
      "DATE('\(DateText(written) == nil ? "2030-01-02T03:04:05Z" : written)')"
    case .location: "LOCATION(53.96, -1.08)"
    default: Double(written) == nil ? "3" : written
    }
  }
}
