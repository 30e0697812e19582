import CloudKitClient
import CloudKitModel
import Configuration
import Platform
import Vocabulary

/// A way to read a default zone, which has no change feed. Which ones work depends on the indexes.
package enum DefaultZoneRoute: Hashable, Sendable {
  case modificationTime, creationTime
  /// Lists what passes these filters, and compares its change tags with the ledger.
  case listing([QueryFilter])
  case pushAlone

  /// A listing of more records than this is given up.
  package static let listingLimit: Int = 200_000

  /// The routes that serve a subscription, best first, without those that its schema rules out.
  ///
  /// - Parameter sharesListing: Many predicates are about this type, so one listing of all its
  ///   records is cheaper than one for each.
  package static func candidates(
    for settings: SubscriptionSettings, realType: String?, sharesListing: Bool = false
  ) -> [DefaultZoneRoute] {
    let byTime: [DefaultZoneRoute] =
      settings.firesOn == [.created] ? [.modificationTime, .creationTime] : [.modificationTime]
    var listings: [DefaultZoneRoute] = [.listing([])]
    if let own = settings.source.query(realType: realType)?.filters.nonEmpty {
      listings.insert(.listing(own), at: sharesListing ? 1 : 0)
    }
    return (byTime + listings).filter { route in
      settings.source.knownType?.missingIndex(for: route.query(type: "", since: nil)) == nil
    }
  }

  /// - Parameter since: Where a query by time starts.
  package func query(type: String, since: Timestamp?) -> RecordQuery {
    switch self {
    case .modificationTime: .changes(to: type, since: since)
    case .creationTime: .changes(to: type, since: since, by: .createdTimestamp)
    case .listing(let filters): RecordQuery(recordType: type, filters: filters)
    case .pushAlone: RecordQuery(recordType: type)
    }
  }

  package var kind: CatchUpRoute {
    switch self {
    case .modificationTime: .modificationTime
    case .creationTime: .creationTime
    case .listing: .listing
    case .pushAlone: .pushAlone
    }
  }

  /// Says how a change without a push is found, and how late that can be.
  package func summary(type: String, within delay: Duration) -> String {
    let lateness = "finds a change \(CatchUpRoute.lateness) \(delay.text)"
    return switch self {
    case .modificationTime: "a query by modification time \(lateness)"
    case .creationTime: "a query by creation time \(lateness)"
    case .listing: "a listing of \(type) \(lateness)"
    case .pushAlone:
      "push alone, so a lost push stays lost: \(type) cannot be queried by time, and cannot be listed or has over "
        + "200,000 records. In Apple's console, add a queryable and a sortable index on ___modTime (modifiedTimestamp) "
        + "to \(type), or a queryable one on ___recordID, and deploy the schema"
    }
  }
}

extension AccountSettings {
  /// How long after a listing of this many pages the next may begin.
  ///
  /// - Parameter onlyForDeletions: A query by time finds all other changes.
  func pause(afterListingOf pages: Int, onlyForDeletions: Bool) -> Duration {
    onlyForDeletions ? min(checkInterval * pages, .seconds(86_400)) : pollInterval * pages
  }
}
