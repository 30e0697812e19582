import CloudKitModel

/// What a value may give away, as its key tells. This is the one list of what is harmless.
enum Sensitivity {
  /// A call, a code, a type, or the name of a field or a zone.
  case harmless
  /// A sentence, which may repeat something that is not harmless.
  case prose
  /// What a user or a record says.
  case content
  case secret

  private static func keys(_ list: String) -> Set<Substring> {
    Set(list.split(whereSeparator: \.isWhitespace))
  }

  /// A paragraph each for CloudKit's replies and requests, its pushes, ntfy, HTTP, and ckbell's own.
  private static let harmlessKeys = keys(
    """
    serverErrorCode extensionErrorCode uuid retryAfter recordType recordChangeTag type isEncrypted
    deleted timestamp size zoneName zoneType zoneWide atomic moreComing resultsLimit reverse
    desiredKeys desiredRecordTypes operationType comparator fieldName systemFieldName ascending
    subscriptionID subscriptionId subscriptionType firesOn firesOnce additionalFields
    alertLocalizationArgs shouldBadge shouldSendContentAvailable apnsEnvironment

    nid cid ce p sid dbs zid fo badge content-available mutable-content

    id event expires priority content_type encoding action code http healthy since poll ttl

    content-length content-encoding transfer-encoding connection date retry-after
    x-apple-request-uuid x-apple-cloudkit-version x-apple-cloudkit-request-iso8601date
    x-messages-truncated

    time kind call status milliseconds requestID item outcome check result
    """)
  private static let proseKeys = keys(
    "reason error content-type text account subscription detail remedy")
  private static let contentKeys = keys(
    """
    value af alert recordName rid userRecordName ownerRecordName ckuserid zoid nameComponents
    distance relativeLocation alertBody alertLocalizationKey category soundName sound
    title message tags click label name sequence_id username
    """)

  private init(key: String) {
    self =
      if Self.harmlessKeys.contains(key[...]) {
        .harmless
      } else if Self.proseKeys.contains(key[...]) {
        .prose
      } else if Self.contentKeys.contains(key[...]) { .content } else { .secret }
  }

  /// Replaces each number, text and flag in `json`.
  static func mapValues(
    of json: JSON, as sensitivity: Sensitivity = .secret, _ transform: (JSON, Sensitivity) -> JSON
  ) -> JSON {
    switch json {
    case .array(let elements):
      return .array(elements.map { mapValues(of: $0, as: sensitivity, transform) })
    case .object(let members):
      // Inside a value no key makes anything harmless. Only a file's keys are the server's own.
      let isFile = ["fileChecksum", "downloadURL", "receipt"].contains { members[$0] != nil }
      let isContent = sensitivity == .content && !isFile
      var result = members
      for (key, member) in members {
        if isContent {
          result[key] = mapValues(of: member, as: .content, transform)
        } else if key == "headers", let headers = member.object {
          // The sender of a message's button names these.
          result[key] = .object(headers.mapValues { transform($0.serialized.json, .secret) })
        } else if key == "fields", let fields = member.object {
          // The app names the fields, so one may be called `reason`.
          result[key] = .object(fields.mapValues { mapValues(of: $0, transform) })
        } else {
          result[key] = mapValues(of: member, as: Sensitivity(key: key), transform)
        }
      }
      return .object(result)
    default: return transform(json, sensitivity)
    }
  }
}
