import Configuration

extension Invocation {
  /// What the options of `subscribe` or `preview` change. A new subscription of an ntfy account follows
  /// the topic of its name.
  func change(ofSubscription name: String, in document: INIDocument) -> ConfigurationEditor.Change {
    var values = values(for: SectionKind.subscription.keys)
    // If the file has a mistake, the editor reports it.
    let isNtfy = (try? Settings(document).account(named: self["account"]))?.service == .ntfy
    let isNew = document.section(.subscription, name) == nil
    if isNtfy, isNew, !has("topic"), !has("rearm") { values["topic"] = name }
    // The editor has the words for a date that it cannot read.
    if let predicate = try? values["predicate"]?.withDateOffsets() {
      values["predicate"] = predicate
    }
    return ConfigurationEditor.Change(.subscription, name, values)
  }
}
