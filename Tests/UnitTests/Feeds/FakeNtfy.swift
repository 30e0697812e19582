import CloudKitModel
import Harness
import Platform

/// An ntfy server with a cache, streams and polls, and a clock that can be set.
@MainLoop
final class FakeNtfy: HTTPTransport {
  @MainLoop
  private final class Listener {
    let topics: [String]
    var pending: [JSON]
    var isCut = false
    let news = Wakeup()

    init(topics: [String], pending: [JSON]) {
      self.topics = topics
      self.pending = pending
    }
  }

  nonisolated static let account = "[account test]\ntype = ntfy\nserver = http://127.0.0.1\n"

  var clockError = Duration.zero
  var isReachable = true { didSet { if !isReachable { cutStreams() } } }
  /// Whether open streams get what is published. One that is just opening can miss it.
  var reachesStreams = true
  /// Of each request for messages.
  private(set) var topicCounts: [Int] = []
  private(set) var downloads = 0
  /// What each download gives, once the server has stored its message.
  var file: (text: String, storedAt: Duration)?
  /// The statuses with which the next downloads are refused. 0 stands for a broken connection.
  var downloadRefusals: [Int] = []
  private let clock: ManualClock
  private var cache: [JSON] = []
  private var listeners: [Listener] = []

  init(clock: ManualClock) { self.clock = clock }

  var seconds: Int64 { (clock.now + clockError).milliseconds / 1000 }

  func publish(_ text: String, to topic: String = "alerts", _ keys: [String: JSON] = [:]) {
    var message = event("message", topic: topic)
    message["id"] = .string("id\(cache.count)")
    message["message"] = .string(text)
    for (key, value) in keys { message[key] = value }
    cache.append(message)
    for listener in listeners where reachesStreams && listener.topics.contains(topic) {
      listener.pending.append(message)
      listener.news.ring()
    }
  }

  func cutStreams() {
    for listener in listeners {
      listener.isCut = true
      listener.news.ring()
    }
    listeners = []
  }

  func reset() {}

  func open(_ request: HTTPRequest) async throws -> HTTPStream {
    guard isReachable else { throw HarnessError("no route") }
    if request.purpose == .download { return try download() }
    guard request.url.segments.last == "json" else {
      var head = HTTPResponse(status: 404)
      head.date = clock.now + clockError
      return HTTPStream(head: head) { [] }
    }
    let topics = request.url.segments[0].split(separator: ",").map(String.init)
    topicCounts.append(topics.count)
    let since = request.url.parameters["since"] ?? "all"
    let start =
      Int64(since) ?? Duration(parsing: since).map { seconds - $0.milliseconds / 1000 } ?? 0
    let replay = cache.filter {
      topics.contains($0["topic"].string ?? "") && $0["time"].integer ?? 0 >= start
    }
    let isPoll = request.url.parameters["poll"] != nil
    let listener = Listener(
      topics: topics, pending: (isPoll ? [] : [event("open", topic: topics[0])]) + replay)
    if !isPoll { listeners.append(listener) }
    return HTTPStream(head: HTTPResponse()) { [self] in
      let keepalive = clock.uptime + .seconds(45)
      while !isPoll, !listener.isCut, listener.pending.isEmpty {
        await listener.news.wait(atMost: keepalive - clock.uptime, on: clock)
        try Task.checkCancellation()
        if clock.uptime >= keepalive {
          listener.pending.append(event("keepalive", topic: topics[0]))
        }
      }
      if listener.isCut { throw HarnessError("the stream was cut") }
      defer { listener.pending = [] }
      return listener.pending.flatMap { $0.bytes + [UInt8(ascii: "\n")] }
    }
  }

  private func download() throws -> HTTPStream {
    downloads += 1
    if !downloadRefusals.isEmpty {
      let status = downloadRefusals.removeFirst()
      guard status != 0 else { throw HarnessError("no route") }
      return HTTPStream(head: HTTPResponse(status: status)) { [] }
    }
    guard let file, clock.uptime >= file.storedAt else {
      // The real server promises the file's length even then.
      return HTTPStream(head: HTTPResponse(status: 404)) {
        throw HarnessError("the reply was cut short")
      }
    }
    var rest = Array(file.text.utf8)
    return HTTPStream(head: HTTPResponse()) { exchange(&rest, with: []) }
  }

  private func event(_ kind: String, topic: String) -> JSON {
    ["id": kind, "event": kind, "topic": topic, "time": seconds]
  }
}
