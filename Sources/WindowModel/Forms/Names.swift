/// The first of `stem`, `stem-2`, `stem-3` and so on that is free. Like the configuration file,
/// this ignores case.
package func unusedName(_ stem: String, among names: [String]) -> String {
  let taken = Set(names.map { $0.lowercased() })
  var name = stem
  var number = 1
  while taken.contains(name.lowercased()) {
    number += 1
    name = "\(stem)-\(number)"
  }
  return name
}

extension String {
  /// Whether CloudKit allows a field this name.
  var isFieldName: Bool { wholeMatch(of: /[A-Za-z][A-Za-z0-9_]*/) != nil }
}
