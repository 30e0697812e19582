import CloudKitModel
import Platform

/// One environment of one container.
struct Space: Hashable, SQLBindable {
  let container: String
  let environment: ContainerEnvironment

  var key: String { "\(container)/\(environment)" }
  var sqlValue: SQLValue { .text(key) }

  init(container: String, environment: ContainerEnvironment) {
    self.container = container
    self.environment = environment
  }

  init?(key: String) {
    guard let (container, name) = key.halves(around: "/"), !container.isEmpty,
      let environment = ContainerEnvironment(rawValue: name)
    else { return nil }
    self.init(container: container, environment: environment)
  }
}
