import CloudKitModel
import Platform

/// The one place where text becomes a field's value, by the field's type and what it holds now.
package struct ValueReader {
  /// What stands for a value, or for a member of a list.
  package enum Piece {
    case typed(String)
    /// It has had placeholders filled in, so it is never taken for a number by its looks.
    case filled(String)
    /// It is one placeholder, for this value.
    case copied(FieldValue)
  }

  private let name: String
  private let known: ContainerSchema.Field?
  private let present: FieldValue?
  private let syntax: ValueSyntax
  private let zone: LocalZone
  /// Whether a field in which only whole numbers have been seen may get a fraction or text.
  var allowsWidening: Bool = false

  package init(
    _ name: String, known: ContainerSchema.Field?, holding present: FieldValue?,
    syntax: ValueSyntax = .argument, zone: LocalZone = LocalZone()
  ) {
    self.name = name
    self.known = known ?? present.flatMap { ContainerSchema.Field(name: name, holding: $0) }
    self.present = present
    self.syntax = syntax
    self.zone = zone
  }

  /// - Parameters:
  ///   - named: A type that is written wins over the field's.
  ///   - fill: Fills in the placeholders of one value or member.
  package func value(
    of text: String, as named: FieldType? = nil, fill: (String) throws -> Piece = Piece.typed
  ) throws -> FieldValue {
    if known?.isList == true { return try list(text, as: named, fill: fill) }
    let type = named ?? known?.type
    let piece = try fill(text)
    if case .typed(let text) = piece, let present, type == present.type,
      text == syntax.text(ofMember: present)
    {
      return present
    }
    guard piece.text.isEmpty, type != .string, piece.copy(of: type) == nil else {
      return try single(piece, as: named)
    }
    return .removal(ofType: type?.rawValue ?? present?.typeName)
  }

  /// A plain JSON value, or `{"value": …, "type": …}`.
  func value(of json: JSON) throws -> FieldValue {
    let content = json.object?["value"] ?? json
    let written = json.object?["value"] == nil ? nil : json["type"].string.map(Self.wireName)
    let own = known?.type?.wireName(isList: known?.isList == true) ?? present?.typeName
    if content == .null { return .removal(ofType: written ?? own) }
    if content == .array([]), written == nil { return try emptyList() }
    guard let written else { return try untypedValue(content, ofField: own) }
    // A type that is not known here is for the server to judge.
    guard let (type, isList) = FieldType.named(onTheWire: written) else {
      return FieldValue(json: ["value": content, "type": written])
    }
    return try typedValue(content, type, isList: isList)
  }

  private func list(_ text: String, as named: FieldType?, fill: (String) throws -> Piece) throws
    -> FieldValue
  {
    let type = named ?? known?.type
    let isOneLocation = type == .location && syntax == .argument && !text.trimmed.isEmpty
    let members =
      isOneLocation
      ? [ValueSyntax.Member(text: text, isQuoted: false)] : try syntax.members(in: text, of: name)
    var unused = Dictionary(grouping: present?.members.reversed() ?? [], by: syntax.text(ofMember:))
    var values: [FieldValue] = []
    for member in members {
      switch try fill(member.text) {
      case .copied(let value):
        values += try value.members.map { try single(.copied($0), as: named) }
      case .filled("") where !member.isQuoted: break
      case let piece:
        let untouched = unused[piece.text]?.popLast().flatMap { $0.type == type ? $0 : nil }
        values.append(try untouched ?? single(piece, as: named))
      }
    }
    guard values.contains(where: { $0.type == .double }) else {
      return .list(type ?? values.first?.type ?? .int64, values)
    }
    return .list(.double, values.compactMap(\.bareValue.double).map(FieldValue.double))
  }

  private func emptyList() throws -> FieldValue {
    guard let known, !known.isList else { return .list(known?.type ?? .string, []) }
    throw WriteRefusal(name, .otherType(found: "a list", expected: known.spelling))
  }

  private func single(_ piece: Piece, as named: FieldType?) throws -> FieldValue {
    let text = piece.text
    guard let type = named ?? type(fitting: text) else {
      if case .typed = piece { return Self.guess(text) }
      return .string(text)
    }
    if let copy = piece.copy(of: type) { return keepingAction(copy, isExplicit: false) }
    let value: FieldValue? =
      switch type {
      case .string: .string(text)
      case .int64:
        (Int64(text.trimmed) ?? ["true": 1, "false": 0][text.trimmed]).map(FieldValue.int64)
      case .double: text.trimmed.json.double.flatMap { $0.isFinite ? .double($0) : nil }
      case .timestamp: .timestamp(try Self.date(text, of: name, in: zone, isNamed: named != nil))
      case .reference: Self.reference(to: text).map { keepingAction($0, isExplicit: false) }
      case .location: Self.location(text)
      case .asset, .bytes: nil
      }
    guard let value else {
      throw WriteRefusal(name, .doesNotFit(text, type, isNamed: named != nil))
    }
    return value
  }

  private func type(fitting text: String) -> FieldType? {
    guard let known else { return nil }
    let takesEither = known.type == nil || known.type == .int64 && known.isGuessed && allowsWidening
    guard known.isNumber, takesEither else { return known.type }
    // A whole number that is too large stays one, and is refused.
    let isFraction = Double(text.trimmed).map { $0 != $0.rounded() } ?? false
    return isFraction ? .double : .int64
  }

  /// A reference keeps the action that the field has, or that the members of its list share.
  private func keepingAction(_ value: FieldValue, isExplicit: Bool) -> FieldValue {
    guard case .reference(var target) = value else { return value }
    let others = (present?.members ?? []).compactMap(\.reference)
    let same = others.filter { $0.recordName == target.recordName }
    let models = same.nonEmpty ?? others
    let actions = models.map(\.action).distinct
    let zones = models.map(\.zone).distinct
    if !isExplicit || target.action == nil, actions.count == 1 {
      target.action = actions[0]
    } else if !isExplicit {
      target.action = Reference.Action.none
    }
    if target.zone == nil, zones.count == 1 { target.zone = zones[0] }
    return .reference(target)
  }

  // MARK: JSON

  private func untypedValue(_ content: JSON, ofField own: String?) throws -> FieldValue {
    let hasFraction = content.elements.contains { $0.integer == nil }
    let isFractions = content[0].double != nil && content[0].string == nil && hasFraction
    let guessed = FieldValue(json: ["value": content, "type": isFractions ? "DOUBLE_LIST" : nil])
    guard let known, let (type, isList) = own.flatMap(FieldType.named(onTheWire:)) else {
      if case .unrecognized = guessed {
        throw WriteRefusal(
          name, .otherType(found: "neither", expected: "one value or a list of one type"))
      }
      return try checked(guessed)
    }
    if type == .string, !isList, let text = content.scalarText { return .string(text) }
    if type == .int64, !isList, let text = content.scalarText {
      let isExact =
        content.integer != nil && (content.string == nil || Int64(text).map { String($0) } == text)
      // As a number, "007" would lose its zeros.
      if !isExact, content.string != nil, known.isGuessed, allowsWidening { return guessed }
      if !isExact, content.string == nil { return try single(.typed(text), as: nil) }
      if !isExact { throw WriteRefusal(name, .doesNotFit(text, type, isNamed: false)) }
    }
    // Any text of the right length would pass for base64.
    guard type != .bytes else {
      throw WriteRefusal(name, .doesNotFit(content.serialized, type, isNamed: false))
    }
    guard (content.array != nil) == isList else {
      throw WriteRefusal(
        name, .otherType(found: isList ? "no list" : "a list", expected: known.spelling))
    }
    return try typedValue(content, type, isList: isList)
  }

  private func typedValue(_ content: JSON, _ type: FieldType, isList: Bool) throws -> FieldValue {
    func member(_ json: JSON) throws -> FieldValue {
      if type == .timestamp, let text = json.string, json.integer == nil {
        return .timestamp(try Self.date(text, of: name, in: zone, isNamed: true))
      }
      if type == .reference, let text = json.string?.nonEmpty {
        return try single(.typed(text), as: .reference)
      }
      let value = FieldValue(json: ["value": json, "type": type.rawValue])
      // Apps store dates beyond any calendar, which a copy keeps.
      guard value.type == type || type == .timestamp && json.integer != nil else {
        throw WriteRefusal(
          name, .doesNotFit(json.scalarText ?? json.serialized, type, isNamed: true))
      }
      return try checked(value)
    }
    guard isList else { return try member(content) }
    guard let elements = content.array else {
      throw WriteRefusal(name, .otherType(found: "no list", expected: type.wireName(isList: true)))
    }
    return .list(type, try elements.map(member))
  }

  private func checked(_ value: FieldValue) throws -> FieldValue {
    if case .list(let type, let members) = value { return .list(type, try members.map(checked)) }
    if case .location = value, Self.location(value.plainText) == nil {
      throw WriteRefusal(name, .doesNotFit(value.plainText, .location, isNamed: true))
    }
    return keepingAction(value, isExplicit: true)
  }

  /// Takes any letter case, and the names of Apple's `cktool`, such as `stringListType`.
  private static func wireName(_ written: String) -> String {
    let upper = written.uppercased()
    guard upper.hasSuffix("TYPE") else { return upper }
    let name = upper.dropLast("TYPE".count).replacing("ASSET", with: "ASSETID")
    return name.hasSuffix("LIST") ? name.dropLast("LIST".count) + "_LIST" : String(name)
  }

  // MARK: Single values

  /// Only what reads back the same is a number, so that 007 and 1.50 stay text.
  private static func guess(_ text: String) -> FieldValue {
    if let whole = Int64(text), String(whole) == text { return .int64(whole) }
    if let number = Double(text), number.isFinite, String(number) == text { return .double(number) }
    return .string(text)
  }

  static func date(_ text: String, of field: String, in zone: LocalZone, isNamed: Bool = true)
    throws(WriteRefusal) -> Timestamp
  {
    guard let moments = DateText(text.trimmed)?.moments(in: zone) else {
      throw WriteRefusal(field, .doesNotFit(text, .timestamp, isNamed: isNamed))
    }
    guard moments.count == 1 else {
      throw WriteRefusal(field, .unclearTime(text, moments.map(zone.text(of:))))
    }
    return moments[0]
  }

  private static func reference(to name: String) -> FieldValue? {
    (1...255).contains(name.utf8.count) ? .reference(Reference(recordName: name)) : nil
  }

  private static func location(_ text: String) -> FieldValue? {
    guard let (latitude, longitude) = text.halves(around: ","),
      let place = Location(json: ["latitude": latitude.trimmed, "longitude": longitude.trimmed]),
      abs(place.latitude) <= 90, abs(place.longitude) <= 180
    else { return nil }
    return .location(place)
  }
}

extension ValueReader.Piece {
  fileprivate var text: String {
    switch self {
    case .typed(let text), .filled(let text): text
    case .copied(let value): value.plainText
    }
  }

  fileprivate func copy(of type: FieldType?) -> FieldValue? {
    if case .copied(let value) = self, type != nil, value.type == type { value } else { nil }
  }
}
