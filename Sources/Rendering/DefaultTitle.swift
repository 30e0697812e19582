import CloudKitModel

extension ChangeReason {
  /// The title of a change that has no text of its own, in the user's language.
  package func localizedTitle(forType type: String?) -> String {
    switch (self, type) {
    case (.created, let type?): localized("New {type}", ["type": type])
    case (.updated, let type?): localized("{type} updated", ["type": type])
    case (.deleted, let type?): localized("{type} deleted", ["type": type])
    case (.created, nil): localized("New record")
    case (.updated, nil): localized("Record updated")
    case (.deleted, nil): localized("Record deleted")
    }
  }
}
