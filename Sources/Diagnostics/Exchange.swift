import CloudKitModel
import Platform

/// One request, and as much of its reply as has come.
@MainLoop
final class Exchange {
  enum Ending {
    case complete
    /// The reader did not want the rest, or had waited long enough.
    case abandoned
    case failed(any Error)
  }

  /// How much of a body the log looks at for the server's complaint.
  private static let excerptLimit = 64 << 10

  let request: HTTPRequest
  let account: String
  let started: Timestamp
  private(set) var head: HTTPResponse?
  /// The start of the body. That of a file is not kept.
  private(set) var body: [UInt8] = []
  private(set) var size = 0
  private(set) var ending: Ending?
  /// Until the headers, and until the latest piece of the body.
  private(set) var (wait, duration) = (Duration.zero, Duration.zero)
  private let log: EventLog
  private let clock: any Timekeeper
  private let startingUptime: Duration
  private var isLogged = false

  init(_ request: HTTPRequest, account: String, log: EventLog, clock: any Timekeeper) {
    self.request = request
    self.account = account
    self.log = log
    self.clock = clock
    started = clock.now
    startingUptime = clock.uptime
    log.archive?.update(self)
  }

  func watching<Value>(_ step: @MainLoop () async throws -> Value) async throws -> Value {
    do { return try await step() } catch {
      end(error is CancellationError ? .abandoned : .failed(error))
      throw error
    }
  }

  func receive(_ head: HTTPResponse) {
    self.head = head
    wait = clock.uptime - startingUptime
    duration = wait
  }

  func receive(_ piece: [UInt8]) {
    guard !piece.isEmpty else { return end(.complete) }
    size += piece.count
    duration = clock.uptime - startingUptime
    let limit = log.archive != nil ? HARFile.bodyLimit : isLogged ? 0 : Self.excerptLimit
    if request.purpose != .download { body += piece.prefix(max(limit - body.count, 0)) }
    // A stream has no end to wait for.
    if request.purpose == .ntfyStream, head?.isSuccess == true { writeToLog() }
    log.archive?.update(self)
  }

  func end(_ ending: Ending) {
    guard self.ending == nil else { return }
    self.ending = ending
    duration = clock.uptime - startingUptime
    writeToLog()
    log.archive?.update(self)
  }

  /// Whether the body is to be read as JSON. An error's is, whatever it is labelled.
  var looksLikeJSON: Bool { ["{", "["].map(UInt8.init(ascii:)).contains(body.first { $0 > 32 }) }

  /// What there is to say of a reply beside its status and its JSON.
  var remarks: [String] {
    var remarks = looksLikeJSON || body.isEmpty ? [] : [descriptionOfOtherBody]
    switch ending {
    case .failed(let error): remarks.append("\(error)")
    case .abandoned where head == nil: remarks.append("given up without an answer")
    case .abandoned where request.purpose != .ntfyStream && request.purpose != .other:
      let whole = head?.headers["content-length"].flatMap { Int($0) }.map { " of " + byteCount($0) }
      remarks.append("cut after \(byteCount(size))\(whole ?? "")")
    default: break
    }
    return remarks
  }

  private var descriptionOfOtherBody: String {
    let type = head?.headers["content-type"]?.shortened(to: 80) ?? "no content type"
    guard !body.prefix(1024).contains(where: { $0 < 9 }) else {
      return "\(type), \(byteCount(size)) that are not text, and are cut"
    }
    let page = String(decoding: body.prefix(Self.excerptLimit), as: UTF8.self)
    let title = page.firstMatch(of: /(?i)<title[^<>]{0,200}>([^<]{1,1000})/)?.1.trimmed
    return type + (title.map { ", with the title: " + $0 } ?? ", \(byteCount(size))")
  }

  /// The first error in the reply, which CloudKit may put among the entries of a successful one.
  private var complaint: (code: String?, words: String, id: String?)? {
    let mayHaveError = head?.isSuccess == false || body.contains(bytesOf: "ErrorCode")
    guard mayHaveError, let json = try? JSON(parsing: body) else { return nil }
    let entries = [json] + (json.object ?? [:]).values.flatMap(\.elements)
    if let error = entries.lazy.compactMap(CloudKitError.init(json:)).first {
      let wait = (error.retryAfter ?? head?.retryAfter).map { ", retry after " + $0.text }
      return (error.code.rawValue, "\(error)\(wait ?? "")", error.uuid)
    }
    return json["error"].string.map { (json["code"].scalarText, $0, nil) }
  }

  private func writeToLog() {
    guard !isLogged else { return }
    isLogged = true
    let complaint = complaint
    let facts = Event.Request(
      call: request.purpose.call, status: head?.status, milliseconds: Int(duration.milliseconds),
      error: complaint?.code?.shortened(to: 80),
      id: (complaint?.id ?? head?.headers["x-apple-request-uuid"])?.shortened(to: 80))
    var said = [complaint?.words].compactMap(\.self) + remarks
    if !said.isEmpty {
      log.mask.learn(from: values, repeatedIn: said.joined(separator: "\n"))
      if let id = facts.id { said.append("request " + id) }
    }
    let summary =
      "\(facts.call) \(facts.status.map { "\($0) in" } ?? "after") \(facts.milliseconds) ms"
    let text = said.isEmpty ? summary : summary + ": " + said.joined(separator: "; ")
    log.record(Event(.request(facts), text, account: account, at: clock.now))
    if log.archive == nil { body = [] }
  }

  /// All that was sent and received, with each parameter both as it travels and decoded.
  private var values: JSON {
    let encoded = (request.url.query ?? "").split(separator: "&").compactMap {
      $0.halves(around: "=").map { [$0.before: $0.after].json }
    }
    let credentials = request.headers["authorization"]?.split(separator: " ").map(String.init)
    let parts: [JSON?] = [
      encoded.json, request.url.parameters.json, request.headers.json, credentials?.json,
      head?.headers.json, try? JSON(parsing: request.body), try? JSON(parsing: body),
    ]
    return parts.compactMap(\.self).json
  }
}
