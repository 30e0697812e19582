import CloudKitModel
import Configuration
import Feeds

extension SubscriptionSettings {
  /// A warning for each index that the server needs for the predicate, and that the account's schema
  /// file lacks. Any other subscription has such a comparison applied here.
  package var missingIndexes: [String] {
    guard !canBeWidened, let type = source.knownType,
      case .query(let query, _, _, _) = subscription(realType: type.name)?.trigger
    else { return [] }
    let missing = query.filters.compactMap(type.missingIndex(for:)).map { field, need in
      "predicate: \(field) is not marked \(need) in the schema, and a subscription with an alert cannot be widened, "
        + "so the server will refuse to push for it. "
        + "Add the index to \(type.name) in Apple's console, and export the schema again."
    }
    return Set(missing).sorted()
  }
}
