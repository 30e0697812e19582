import CloudKitModel
import Configuration
import LocalServer
import Platform

extension Command {
  static let decode = Command(
    "decode", "[FILE]", "Print a push dictionary as a typed notification",
    options: [Option("json", "The output is always JSON")]
  ) { call in
    let file = try Descriptor.input(call.operands.first)
    let text = try TextFile.read(file, limit: PushNotification.sizeLimit, what: "the push")
    do {
      call.console.print(json: try PushNotification(dictionary: JSON(printedPush: text)))
    } catch {
      throw CommandFault.unreadableFile(file.name, error)
    }
  }

  static let serve = Command(
    "serve", "", "Run a stand-in for CloudKit on this machine",
    options: [
      Option("port", "N", "Default 8470; 0 takes a free one"),
      Option("data", "DIR", "Keep the data here, not in memory"),
      Option("api-token", "TOKEN", "Accept only this API token"),
      Option("schema", "FILE", "Enforce the types, fields, indexes and grants of this .ckdb file"),
      Option("role", "USER=ROLE", "Give a user one of the schema's roles; may be repeated"),
      Option(
        "key", "ID=FILE", "Accept a server-to-server key, given its public half; may be repeated"),
      Option(
        "callback", "URL",
        "Where a sign-in redirects, or post-message; default the page of ckbell login"),
      Option("tls-certificate", "FILE", "Serve HTTPS with this certificate"),
      Option("tls-key", "FILE", "And this private key"),
      Option("fault", "NAME[=VALUE]", "Misbehave; may be repeated"), .json,
    ],
    details: "Faults: " + Faults.names.joined(separator: ", ")
  ) { call in
    let cloud = try LocalCloud(options: serverOptions(call))
    do { try call.all("fault").forEach(cloud.inject) } catch let error as Faults.SettingError {
      throw ValueError("\(error)")
    }
    for assignment in call.all("role") {
      guard let (user, role) = assignment.halves(around: "=") else {
        throw ValueError("--role takes USER=ROLE.")
      }
      do { try cloud.give(role: role, to: user) } catch { throw ValueError("--role: \(error)") }
    }
    guard call.has("tls-certificate") || !call.has("tls-key") else {
      throw ValueError("--tls-key needs --tls-certificate.")
    }
    let tls = call["tls-certificate"].map { (certificate: $0, key: call["tls-key"] ?? $0) }
    let port = try call["port"].map(parsePort) ?? 8470
    let server: HTTPServer
    do {
      server = try HTTPServer(port: port, tls: tls) { await cloud.respond(to: $0) }
    } catch let error as HTTPServer.BindError {
      throw PlatformError("\(error). Choose another with --port")
    }
    let stop = Wakeup()
    Host.onTermination(stop.ring)
    call.report(
      ["url": server.address.origin], "Serving CloudKit and a console at \(server.address)")
    await stop.wait()
    server.stop()
  }

  private static func serverOptions(_ call: Invocation) throws -> LocalCloud.Options {
    var options = LocalCloud.Options()
    options.directory = call["data"]
    options.apiToken = call["api-token"]
    do { options.schema = try call["schema"].map(ContainerSchema.init(contentsOf:)) } catch {
      throw ValueError("--schema: \(error)")
    }
    let callback = call["callback"] ?? "http://127.0.0.1:\(CloudKitSettings.defaultCallbackPort)/"
    if let address = WebAddress(callback) {
      options.callback = .redirect(address)
    } else if callback != "post-message" {
      throw ValueError("--callback takes an http or https address, or post-message.")
    }
    for key in call.all("key") {
      guard let (id, path) = key.halves(around: "=") else {
        throw ValueError("--key takes ID=FILE.")
      }
      do {
        options.serverKeys[id] = try VerifyingKey(
          pem: TextFile.read(path, limit: 64 << 10, what: "a key"))
      } catch {
        throw ValueError("--key \(id): \(error)")
      }
    }
    return options
  }
}

extension Descriptor {
  /// A file, or standard input for none or `-`.
  static func input(_ path: String?) throws -> Descriptor {
    guard let path, path != "-" else { return .standardInput }
    return try Descriptor(reading: path)
  }
}
