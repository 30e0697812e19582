/// An error from the service: the body of a failed request, or one entry of a successful one.
public struct CloudKitError: Error, Sendable, Hashable, JSONRepresentable {
  /// A `serverErrorCode`. The set is open, since the service sends undocumented ones.
  public struct Code: RawRepresentable, Sendable, Hashable, JSONRepresentable {
    public let rawValue: String

    public init(rawValue: String) { self.rawValue = rawValue }

    public static let accessDenied: Code = Code(rawValue: "ACCESS_DENIED")
    public static let atomicError: Code = Code(rawValue: "ATOMIC_ERROR")
    public static let authenticationFailed: Code = Code(rawValue: "AUTHENTICATION_FAILED")
    public static let authenticationRequired: Code = Code(rawValue: "AUTHENTICATION_REQUIRED")
    public static let badRequest: Code = Code(rawValue: "BAD_REQUEST")
    public static let changeTokenExpired: Code = Code(rawValue: "CHANGE_TOKEN_EXPIRED")
    public static let conflict: Code = Code(rawValue: "CONFLICT")
    public static let exists: Code = Code(rawValue: "EXISTS")
    public static let internalError: Code = Code(rawValue: "INTERNAL_ERROR")
    public static let notFound: Code = Code(rawValue: "NOT_FOUND")
    public static let quotaExceeded: Code = Code(rawValue: "QUOTA_EXCEEDED")
    public static let throttled: Code = Code(rawValue: "THROTTLED")
    public static let tryAgainLater: Code = Code(rawValue: "TRY_AGAIN_LATER")
    public static let validatingReference: Code = Code(rawValue: "VALIDATING_REFERENCE_ERROR")
    public static let zoneBusy: Code = Code(rawValue: "ZONE_BUSY")
    public static let zoneNotFound: Code = Code(rawValue: "ZONE_NOT_FOUND")

    /// The HTTP status of a request that fails as a whole with this code.
    public var httpStatus: Int {
      switch self {
      case .authenticationFailed: 401
      case .accessDenied: 403
      case .notFound, .zoneNotFound: 404
      case .conflict, .exists: 409
      case .validatingReference: 412
      case .quotaExceeded: 413
      case .authenticationRequired: 421
      case .throttled: 429
      case .internalError: 500
      case .tryAgainLater, .zoneBusy: 503
      default: 400
      }
    }
  }

  public var code: Code
  public var reason: String
  public var retryAfter: Duration?
  /// Where the user signs in, with ``Code/authenticationRequired``.
  public var redirectURL: String?
  public var uuid: String?
  public var recordName: String?
  public var subscriptionID: String?
  public var zone: ZoneID?

  public init(_ code: Code, _ reason: String, retryAfter: Duration? = nil) {
    self.code = code
    self.reason = reason
    self.retryAfter = retryAfter
  }

  /// Fails unless `json` is an error object.
  public init?(json: JSON) {
    guard let code = Code(named: json["serverErrorCode"]) ?? Code(named: json["extensionErrorCode"])
    else { return nil }
    self.init(
      code, json["reason"].string ?? "",
      retryAfter: json["retryAfter"].double.map { .seconds(min(max($0, 0), 86_400)) })
    redirectURL = json["redirectURL"].string ?? json["redirectUrl"].string
    uuid = json["uuid"].string
    recordName = json["recordName"].string
    subscriptionID = json["subscriptionID"].string ?? json["subscriptionId"].string
    zone = ZoneID(json: json["zoneID"])
  }

  public var json: JSON {
    [
      "serverErrorCode": code, "reason": reason, "retryAfter": retryAfter?.components.seconds,
      "redirectURL": redirectURL, "uuid": uuid, "recordName": recordName,
      "subscriptionID": subscriptionID, "zoneID": zone,
    ]
  }

  /// Whether the server is only busy, so that the same request may succeed later.
  public var isTransient: Bool {
    retryAfter != nil || meaning == .throttled || meaning == .busy
  }

  /// Whether the record, its type or its zone does not exist.
  public var isNotFound: Bool { meaning == .gone }

  /// Whether a change feed refused its sync token.
  public var isRefusedSyncToken: Bool {
    code == .changeTokenExpired
      || code == .badRequest
        && ["continuation", "token"].contains { reason.lowercased().contains($0) }
  }
}

extension CloudKitError: CustomStringConvertible {
  public var description: String {
    (reason.isEmpty ? code.rawValue : "\(reason) (\(code.rawValue))").shortened(to: 500)
  }
}
