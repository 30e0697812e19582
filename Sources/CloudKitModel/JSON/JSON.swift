/// A JSON value.
///
/// Subscripts answer `.null` for whatever is absent or of another type, so a reader can walk a
/// reply of any shape and keep what is usable.
public enum JSON: Sendable, Hashable {
  case null
  case bool(Bool)
  case integer(Int64)
  case number(Double)
  case string(String)
  case array([JSON])
  case object([String: JSON])

  /// The member named `key`. Assigning `.null` removes it.
  public subscript(key: String) -> JSON {
    get { object?[key] ?? .null }
    set {
      var members = object ?? [:]
      self = .null
      members[key] = newValue.present
      self = .object(members)
    }
  }

  public subscript(index: Int) -> JSON {
    guard case .array(let elements) = self, elements.indices.contains(index) else { return .null }
    return elements[index]
  }

  /// This value, unless it is `.null`.
  public var present: JSON? {
    if case .null = self { nil } else { self }
  }

  public var string: String? {
    if case .string(let value) = self { value } else { nil }
  }

  public var array: [JSON]? {
    if case .array(let value) = self { value } else { nil }
  }

  public var object: [String: JSON]? {
    if case .object(let value) = self { value } else { nil }
  }

  /// The elements of an array; none for any other value.
  public var elements: [JSON] { array ?? [] }

  /// A whole number, also when it was sent as a string.
  public var integer: Int64? {
    switch self {
    case .integer(let value): value
    case .number(let value): Int64(exactly: value)
    case .string(let text): Int64(text)
    default: nil
    }
  }

  /// A finite number, also when it was sent as a string.
  public var double: Double? {
    switch self {
    case .integer(let value): Double(value)
    case .number(let value): value
    case .string(let text): Double(text).flatMap { $0.isFinite ? $0 : nil }
    default: nil
    }
  }

  /// Whether this is `true` or a number other than zero.
  public var isTrue: Bool {
    if case .bool(let value) = self { value } else { (integer ?? 0) != 0 }
  }

  /// A string as it is, and a number or a boolean as it is written.
  public var scalarText: String? {
    switch self {
    case .string(let text): text
    case .bool, .integer, .number: serialized
    case .null, .array, .object: nil
    }
  }
}

/// A value with a JSON form.
public protocol JSONRepresentable {
  var json: JSON { get }
}

extension JSON: JSONRepresentable, ExpressibleByDictionaryLiteral {
  public var json: JSON { self }

  /// An object that leaves out the members that are `nil` or `.null`.
  public init(dictionaryLiteral members: (String, (any JSONRepresentable)?)...) {
    var object = [String: JSON](minimumCapacity: members.count)
    for (key, value) in members { object[key] = value?.json.present }
    self = .object(object)
  }
}

extension String: JSONRepresentable {
  public var json: JSON { .string(self) }
}

extension Bool: JSONRepresentable {
  public var json: JSON { .bool(self) }
}

extension Int: JSONRepresentable {
  public var json: JSON { .integer(Int64(self)) }
}

extension Int64: JSONRepresentable {
  public var json: JSON { .integer(self) }
}

extension Double: JSONRepresentable {
  public var json: JSON { .number(self) }
}

extension Array: JSONRepresentable where Element: JSONRepresentable {
  public var json: JSON { .array(map { $0.json }) }
}

extension Dictionary: JSONRepresentable where Key == String, Value: JSONRepresentable {
  // In generic code a key path is built anew at each call.
  public var json: JSON { .object(mapValues { $0.json }) }
}

extension JSONRepresentable where Self: RawRepresentable<String> {
  public var json: JSON { .string(rawValue) }
}

extension RawRepresentable<String> {
  /// The case that a JSON string names.
  public init?(named json: JSON) {
    guard let name = json.string else { return nil }
    self.init(rawValue: name)
  }
}
