import CloudKitClient
import CloudKitModel
import Configuration
import Platform

extension Authentication {
  /// Reads the files that the account names.
  package init(_ settings: CloudKitSettings, user: (any WebTokenStore)?) throws(ConfigurationError)
  {
    switch settings.credential {
    case .apiToken(let token): self = .apiToken(token, user: user)
    case .apiTokenFile(let path):
      let text = try secretText(at: path, key: "api-token-file")
      do { self = .apiToken(try parseToken(text), user: user) } catch {
        throw ConfigurationError("api-token-file: \(path): \(error)")
      }
    case .serverKey(let id, let path):
      let pem = try secretText(at: path, key: "key-file")
      do { self = .serverKey(id: id, try SigningKey(pem: pem)) } catch {
        throw ConfigurationError("key-file: \(path): \(error)")
      }
    }
  }
}

extension Container {
  /// The client for an account.
  package convenience init(
    account: AccountSettings, user: (any WebTokenStore)?,
    clientID: String = [UInt8].random(count: 16).hexadecimal,
    transport: (any HTTPTransport)? = nil, clock: any Timekeeper = SystemClock()
  ) throws(ConfigurationError) {
    guard let settings = account.cloudKit else {
      throw ConfigurationError(
        "The account \(account.name) is not a CloudKit account. Name one that is.")
    }
    let transport = if let transport { transport } else { try account.makeTransport() }
    self.init(
      server: account.server, identifier: settings.container, environment: settings.environment,
      authentication: try Authentication(settings, user: user), clientID: clientID,
      transport: transport, clock: clock)
  }
}
