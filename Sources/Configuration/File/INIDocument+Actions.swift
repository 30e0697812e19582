import CloudKitModel

extension INIDocument {
  /// This file with an action added or changed, unless that could never work.
  package func adding(action name: String, _ values: [(key: String, value: String)])
    throws(ConfigurationError) -> INIDocument
  {
    let edited = try setting(values, in: "action", name)
    let settings = try Settings(edited, editing: self)
    // What the file has had wrong all along must not stand in the way of another edit.
    let old = try? Settings(self)
    if let stray = settings.strayActions.first(where: { old?.strayActions.contains($0) != true }) {
      throw ConfigurationError(stray, about: "subscriptions")
    }
    let known = old?.subscriptions.flatMap(\.problems) ?? []
    if let problem = settings.subscriptions.flatMap(\.problems).first(where: { !known.contains($0) }
    ) {
      throw ConfigurationError(
        problem, about: values.map(\.key).first(where: ["set", "run", "url"].contains))
    }
    return edited
  }
}
