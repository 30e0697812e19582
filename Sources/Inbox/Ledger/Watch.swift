import CloudKitModel
import Configuration

/// One user at one server, to whom watches and items belong.
package struct Profile: Sendable, Equatable {
  package let id: Int64
  package let account: String
  /// The profile that owns its watches. While nobody is signed in, that is the last user's, so that
  /// no public change is found twice.
  let home: Int64
}

/// A subscription from its baseline on.
package struct Watch: Sendable {
  package let id: Int64
  package let profile: Profile
  package var settings: SubscriptionSettings
  /// By the server's clock. It moves on as the ledger forgets.
  package let baseline: Timestamp

  /// Its Records view has been asked for, so the ledger holds a copy of every record that matches.
  package var keepsRecords: Bool = false
  /// It is loading that view, where an old record is nothing to deliver.
  package var isLoadingRecords: Bool = false

  /// The watch whose positions in the custom zones it shares.
  var leader: Int64?
  /// Oldest first.
  var formerPredicates: [FormerPredicate] = []

  /// The watch that holds its positions in the custom zones.
  package var track: Watch {
    leader.map { Watch(id: $0, profile: profile, settings: settings, baseline: baseline) } ?? self
  }

  package var hasBeenEdited: Bool { !formerPredicates.isEmpty }

  package var trackID: Int64 { leader ?? id }

  package var source: Source { settings.source }

  /// The changes that its feed has to find, whether or not they make items.
  package var readsFor: Set<ChangeReason> {
    keepsRecords ? Set(ChangeReason.allCases) : settings.firesOn
  }

  /// This watch, but with everything counting as older than its baseline.
  package var beforeBaseline: Watch {
    Watch(id: id, profile: profile, settings: settings, baseline: Timestamp(milliseconds: .max))
  }
}
