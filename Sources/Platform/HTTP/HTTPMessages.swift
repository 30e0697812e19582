internal import CSoup
import CloudKitModel

public struct HTTPRequest: Sendable {
  public var method: String
  public var url: WebAddress
  /// Names are in lower case.
  public var headers: [String: String]
  public var body: [UInt8]
  /// Whether it does no harm to send this twice, which lets a POST reuse a connection.
  public var isRepeatable: Bool = false
  package var purpose: Purpose = .other

  /// What a request is for, which tells the log how to name it and what it may show.
  package enum Purpose: Sendable, Equatable {
    /// A call whose path holds no secret, such as `records/lookup`.
    case api(String)
    case courier, download, upload, ntfyStream, ntfyPoll, other

    package var call: String {
      switch self {
      case .api(let name): name
      case .courier: "courier"
      case .download: "download"
      case .upload: "upload"
      case .ntfyStream: "stream"
      case .ntfyPoll: "poll"
      case .other: "http"
      }
    }
  }

  public init(
    _ method: String = "GET", _ url: WebAddress, headers: [String: String] = [:], body: [UInt8] = []
  ) {
    self.method = method
    self.url = url
    self.headers = headers
    self.body = body
  }
}

extension HTTPRequest {
  package init(
    for purpose: Purpose, _ method: String = "GET", _ url: WebAddress,
    headers: [String: String] = [:], body: [UInt8] = []
  ) {
    self.init(method, url, headers: headers, body: body)
    self.purpose = purpose
  }

  /// Whether this is a header's name, in lower case, and not one of those that frame the request.
  package static func maySet(header name: String) -> Bool {
    !name.isEmpty
      && name.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber) || "-_.".contains($0) }
      && !["host", "content-length", "transfer-encoding", "connection"].contains(name)
  }
}

public struct HTTPResponse: Sendable {
  public var status: Int
  /// Names are in lower case.
  public var headers: [String: String]
  public var body: [UInt8]
  /// Whether the request went out again after its connection broke, so a reply may be lost.
  public var wasRepeated: Bool = false
  /// How a server hands this over.
  package var delivery: Delivery = .atOnce

  package enum Delivery: Sendable {
    case atOnce
    case paced(bytesPerSecond: Int)
    /// The connection is closed in place of an answer.
    case hangUp
  }

  public init(status: Int = 200, headers: [String: String] = [:], body: [UInt8] = []) {
    self.status = status
    self.headers = headers
    self.body = body
  }

  package init(status: Int = 200, json: some JSONRepresentable) {
    self.init(
      status: status, headers: ["content-type": "application/json; charset=UTF-8"],
      body: json.json.bytes)
  }

  public var isSuccess: Bool { (200..<300).contains(status) }

  /// The server's clock, to the second.
  public var date: Timestamp? {
    get {
      guard let text = headers["date"], let moment = soup_date_time_new_from_http_string(text)
      else { return nil }
      defer { g_date_time_unref(moment) }
      return Timestamp(milliseconds: Int64(g_date_time_to_unix(moment)) * 1000)
    }
    set {
      let moment = newValue.flatMap {
        g_date_time_new_from_unix_utc(gint64($0.milliseconds / 1000))
      }
      defer { moment.map(g_date_time_unref) }
      headers["date"] = moment.flatMap { takeString(soup_date_time_to_string($0, SOUP_DATE_HTTP)) }
    }
  }

  /// What to do about a reply that comes from a gateway and not from the server behind it. A
  /// redirect's target is named without its query, which may repeat the request's tokens.
  package func gatewayAdvice(for request: WebAddress) -> String? {
    if (300..<400).contains(status),
      let target = headers["location"].flatMap({ WebAddress($0, relativeTo: request) })
    {
      return
        "It redirects to \((target.origin + target.path).shortened(to: 200)). If the server has moved, correct "
        + "server. If that is a gateway's sign-in, set header-file or client-certificate"
    }
    guard [400, 401, 403, 407].contains(status) else { return nil }
    return "If a gateway stands before the server, set header-file or client-certificate"
  }

  /// The wait that the server asks for, up to a day.
  public var retryAfter: Duration? {
    headers["retry-after"].flatMap { Int($0) }.map { .seconds(min(max($0, 0), 86_400)) }
  }
}

/// Copies libsoup's headers.
func dictionary(of headers: OpaquePointer?) -> [String: String] {
  var iterator = SoupMessageHeadersIter()
  soup_message_headers_iter_init(&iterator, headers)
  var name: UnsafePointer<CChar>?
  var value: UnsafePointer<CChar>?
  var result: [String: String] = [:]
  while soup_message_headers_iter_next(&iterator, &name, &value) != 0, let name, let value {
    result[String(cString: name).lowercased()] = String(cString: value)
  }
  return result
}
