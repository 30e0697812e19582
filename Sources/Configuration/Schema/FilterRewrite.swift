import CloudKitModel

extension QueryFilter {
  /// What to write in place of this filter if it cannot match `field`; `nil` when it can.
  ///
  /// - Parameter findsPartsOfText: Whether `CONTAINS` works on text, as it does for a topic.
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
      "DATE('\(Timestamp(iso8601: written) == nil ? "2030-01-02T03:04:05Z" : written)')"
    case .location: "LOCATION(53.96, -1.08)"
    default: Double(written) == nil ? "3" : written
    }
  }
}
