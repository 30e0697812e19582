import CloudKitModel

/// What a field is to a reader, judged by its name and by what it holds. Earlier roles say more.
enum FieldRole: Comparable {
  /// Such as `title` or `note`. The lower rank is the better caption.
  case namedText(rank: Int)
  case text
  /// Text that needs its field's name to be understood, such as a status or a currency.
  case label
  /// A number or a place.
  case measure
  case file, date, flag
  /// Ids, sort keys, colours, raw bytes and the time of the last edit.
  case machinery
  /// It is named as a key, a token or a password, so no default text has it.
  case secret
  case empty

  private static let titles = [
    "title", "name", "subject", "summary", "headline", "caption", "merchant", "payee", "task",
    "question", "address",
  ]
  private static let bodies = [
    "text", "message", "body", "content", "contents", "comment", "description", "desc", "note",
    "notes", "memo", "details",
  ]
  /// A name that starts so is that of something else than the record.
  private static let others: Set<String> = [
    "sender", "author", "user", "owner", "creator", "file", "device", "category", "list", "group",
    "folder",
    "parent", "location", "account", "album", "channel", "room", "app", "assignee",
  ]
  private static let labels: Set<String> = [
    "status", "state", "type", "kind", "category", "currency", "code", "unit", "mood", "priority",
    "role",
    "tag", "tags", "language", "locale", "zone", "timezone", "platform", "model", "raw", "by",
    "from",
    "emoji", "url", "email", "path", "filename", "username", "version", "weather",
  ]
  private static let machineryEndings: Set<String> = [
    "id", "ids", "identifier", "uuid", "guid", "hash", "checksum", "etag", "index",
    "position",
    "hex", "color", "colour", "revision", "ordinal",
  ]
  private static let secretWords: Set<String> = [
    "password", "passwords", "secret", "secrets", "totp",
  ]
  private static let secretEndings: Set<String> = [
    "passwd", "passphrase", "passcode", "pin", "token", "credential", "credentials", "otp", "pwd",
    "pw", "psk", "jwt",
    "bearer", "auth", "authorization", "mnemonic", "cvv", "ssn",
  ]
  /// Ends of names, however their words are parted.
  private static let secretCompounds = ["password", "apikey", "tokenvalue", "cardnumber"]
  /// These name a secret only after one of ``kindsOfKey``.
  private static let keyEndings: Set<String> = [
    "key", "keys", "tokens", "cookie", "cookies", "phrase", "code", "codes", "answer",
  ]
  private static let kindsOfKey: Set<String> = [
    "api", "access", "private", "license", "licence", "encryption", "auth", "signing", "recovery",
    "session", "refresh", "backup", "seed", "pin", "verification", "security", "ssh", "wifi",
  ]
  private static let machineryWords: Set<String> = [
    "sort", "icon", "symbol", "font", "image", "sync", "schema",
  ]
  private static let editWords: Set<String> = [
    "modified", "modification", "updated", "edited", "changed",
  ]
  private static let flagWords: Set<String> = [
    "is", "has", "was", "can", "should", "done", "completed", "complete", "archived", "deleted",
    "checked",
    "purchased", "bought", "enabled", "hidden", "pinned", "read", "favorite", "favourite",
    "starred", "flagged",
    "paid", "active", "finished", "watched", "ticked", "resolved",
  ]

  init(name: String, value: FieldValue) {
    let words = Self.words(of: name)
    let isMachinery =
      Self.machineryEndings.contains(words.last ?? "")
      || !Self.machineryWords.isDisjoint(with: words)
    let tellsOfEdit = !Self.editWords.isDisjoint(with: words)
    if Self.isSecret(words), !value.members.isEmpty, value.assets.isEmpty {
      self = .secret
      return
    }
    switch value.members.first {
    case nil: self = .empty
    case .asset: self = .file
    case .reference: self = .machinery
    case .string(let text):
      let start = text.shortened(to: 400).withoutTerminalCodes.trimmed
      let role =
        value.heldObject == nil
        ? Self(text: start, words: words, isMachinery: isMachinery) : .machinery
      self = value.string == nil ? max(role, .label) : role
    case .bytes(let bytes):
      self =
        !isMachinery && JSON(encodedIn: bytes)?.array?.first?.string != nil ? .label : .machinery
    case .timestamp, .unrecognized:
      self = value.readableText.isEmpty ? .empty : tellsOfEdit ? .machinery : .date
    case .int64(0...1) where Self.flagWords.contains(words.first ?? ""): self = .flag
    default:
      let isCounter = ["order", "rank", "version", "timestamp", "at"].contains(words.last)
      self = isMachinery || tellsOfEdit || isCounter ? .machinery : .measure
    }
  }

  static func isSecret(_ words: [String]) -> Bool {
    // `hasPassword` and `passwordChangedAt` only tell about one.
    guard let last = words.last, !["is", "has"].contains(words[0]), last != "at" else {
      return false
    }
    if keyEndings.contains(last), !kindsOfKey.isDisjoint(with: words) { return true }
    return secretEndings.contains(last) || !secretWords.isDisjoint(with: words) || words == ["pass"]
      || secretCompounds.contains(where: words.joined().hasSuffix)
  }

  private init(text: String, words: [String], isMachinery: Bool) {
    let first = words.first ?? ""
    let last = words.last ?? ""
    // An address names a house, but not if it is that of a mailbox or a machine.
    let isOtherAddress =
      last == "address" && words.count > 1
      && !["street", "postal", "home", "property"].contains(first)
    let title = isOtherAddress ? nil : Self.titles.firstIndex(of: last)
    let body = Self.bodies.firstIndex(of: last)
    let isOrder = ["order", "rank", "key"].contains(last) && !text.contains(" ")
    if text.isEmpty {
      self = .empty
    } else if text.isIdentifier || isOrder || isMachinery && !(body != nil || last == "caption") {
      self = .machinery
    } else if let title, words.count == 1 {
      self = .namedText(rank: title)
    } else if let body {
      self = .namedText(rank: (words.count == 1 ? 200 : 300) + body)
    } else if isOtherAddress || Self.others.contains(first) || Self.labels.contains(last) {
      self = .label
    } else if let title {
      self = .namedText(rank: 100 + title)
    } else if ["true", "false", "yes", "no"].contains(text.lowercased()) {
      self = .flag
    } else if Timestamp(iso8601: text) != nil {
      self = .date
    } else if text.hasPrefix("{") || text.hasPrefix("[\"") || text.hasPrefix("[{")
      || text.looksGenerated
    {
      self = .machinery
    } else {
      self = text.contains(where: \.isLetter) && !text.hasPrefix("http") ? .text : .label
    }
  }

  /// `productName`, `product_name` and `ProductNAME` all give `product` and `name`.
  static func words(of name: String) -> [String] {
    var words = [""]
    var wasLowercase = false
    for character in name {
      if !character.isLetter || character.isUppercase && wasLowercase { words.append("") }
      if character.isLetter { words[words.count - 1] += character.lowercased() }
      wasLowercase = character.isLowercase
    }
    return words.filter { !$0.isEmpty }
  }
}

extension String {
  /// Whether this is a UUID, a hash or a user's record name.
  package var isIdentifier: Bool {
    (24...128).contains(utf8.count) && allSatisfy { $0.isHexDigit || $0 == "-" || $0 == "_" }
  }

  /// One long word in which letters and digits keep alternating, or a colour.
  fileprivate var looksGenerated: Bool {
    if hasPrefix("#"), dropFirst().allSatisfy(\.isHexDigit) { return true }
    guard utf8.count >= 12, allSatisfy({ $0.isASCII && !$0.isWhitespace }), !contains("://") else {
      return false
    }
    return zip(self, dropFirst()).count { $0.isNumber && $1.isLetter } >= 3
  }
}

extension JSON {
  fileprivate var namesSecret: Bool {
    guard let object else { return elements.contains(where: \.namesSecret) }
    return object.contains { FieldRole.isSecret(FieldRole.words(of: $0)) || $1.namesSecret }
  }
}

extension FieldValue {
  /// CloudKit keeps a flag as a number, so only the field's name tells it from a count.
  package func isFlag(named name: String) -> Bool {
    type == .int64 && FieldRole(name: name, value: self) == .flag
  }

  /// Whether a field of this name that holds it is a secret, or has one inside its JSON.
  package func holdsSecret(named name: String) -> Bool {
    FieldRole(name: name, value: self) == .secret || heldObject?.json.namesSecret == true
  }

  /// Yes or no; `nil` unless a field of this name that holds it is a flag.
  package func answer(asFlag name: String) -> String? {
    guard isFlag(named: name) else { return nil }
    return self == .int64(1) ? localized("Yes") : localized("No")
  }
}
