import CloudKitModel

extension CaseIterable where Self: RawRepresentable<String> {
  /// The case that `keyword` names, in any letter case.
  package init(keyword: String) throws(ValueError) {
    guard let found = Self(rawValue: keyword.lowercased()) else {
      let names = Self.allCases.map(\.rawValue)
      throw ValueError(
        "'\(keyword)' is not one of \(names.joined(separator: ", ")).\(keyword.suggestion(among: names) ?? "")"
      )
    }
    self = found
  }
}
