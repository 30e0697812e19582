internal import CGLib

/// A D-Bus value, of the types that ckbell exchanges.
package enum Variant: Sendable, Equatable {
  case bool(Bool)
  case byte(UInt8)
  case int32(Int32)
  case uint32(UInt32)
  case int64(Int64)
  case string(String)
  case objectPath(String)
  /// `type` is the signature of one element, which an empty array needs.
  case array(type: String, [Variant])
  /// `a{sv}`.
  case dictionary([String: Variant])
  case tuple([Variant])
  indirect case boxed(Variant)
  case other

  package var string: String? {
    if case .string(let value) = unboxed { value } else { nil }
  }

  package var bool: Bool? {
    if case .bool(let value) = unboxed { value } else { nil }
  }

  package var uint32: UInt32? {
    if case .uint32(let value) = unboxed { value } else { nil }
  }

  package var elements: [Variant] {
    switch unboxed {
    case .array(_, let values), .tuple(let values): values
    default: []
    }
  }

  package subscript(key: String) -> Variant? {
    if case .dictionary(let members) = unboxed { members[key] } else { nil }
  }

  private var unboxed: Variant {
    if case .boxed(let value) = self { value.unboxed } else { self }
  }

  init(_ value: OpaquePointer?) {
    guard let value else {
      self = .other
      return
    }
    var children: [Variant] {
      (0..<g_variant_n_children(value)).map { index in
        let child = g_variant_get_child_value(value, index)
        defer { g_variant_unref(child) }
        return Variant(child)
      }
    }
    switch String(cString: g_variant_get_type_string(value)) {
    case "b": self = .bool(g_variant_get_boolean(value) != 0)
    case "y": self = .byte(g_variant_get_byte(value))
    case "i": self = .int32(g_variant_get_int32(value))
    case "u": self = .uint32(g_variant_get_uint32(value))
    case "x": self = .int64(Int64(g_variant_get_int64(value)))
    case "s", "o": self = .string(String(cString: g_variant_get_string(value, nil)))
    case "v": self = .boxed(children[0])
    case "a{sv}":
      let pairs = children.map { ($0.elements[0].string ?? "", $0.elements[1].unboxed) }
      self = .dictionary(Dictionary(pairs) { $1 })
    case let type where type.hasPrefix("a"): self = .array(type: String(type.dropFirst()), children)
    case let type where type.hasPrefix("(") || type.hasPrefix("{"): self = .tuple(children)
    default: self = .other
    }
  }

  /// A floating reference, which the function that receives it takes over.
  var floating: OpaquePointer? {
    func array(of type: String, _ children: [OpaquePointer?]) -> OpaquePointer? {
      let element = g_variant_type_new(type)
      defer { g_variant_type_free(element) }
      return g_variant_new_array(element, children, gsize(children.count))
    }
    return switch self {
    case .bool(let value): g_variant_new_boolean(value ? 1 : 0)
    case .byte(let value): g_variant_new_byte(value)
    case .int32(let value): g_variant_new_int32(value)
    case .uint32(let value): g_variant_new_uint32(value)
    case .int64(let value): g_variant_new_int64(gint64(value))
    case .string(let value): g_variant_new_string(value.withoutNUL)
    case .objectPath(let value): g_variant_new_object_path(value)
    case .boxed(let value): g_variant_new_variant(value.floating)
    case .array(let type, let values): array(of: type, values.map(\.floating))
    case .tuple(let values): g_variant_new_tuple(values.map(\.floating), gsize(values.count))
    case .other: Variant.tuple([]).floating
    case .dictionary(let members):
      array(
        of: "{sv}",
        members.sorted { $0.key < $1.key }.map {
          g_variant_new_dict_entry(
            Variant.string($0.key).floating, Variant.boxed($0.value).floating)
        })
    }
  }
}

extension Variant {
  /// About how many bytes it takes in a message.
  package var approximateSize: Int {
    let overhead = 16
    switch self {
    case .string(let text), .objectPath(let text): return overhead + text.utf8.count
    case .array(_, let members), .tuple(let members):
      return members.reduce(overhead) { $0 + $1.approximateSize }
    case .dictionary(let members):
      return members.reduce(overhead) { $0 + $1.key.utf8.count + $1.value.approximateSize }
    case .boxed(let inner): return inner.approximateSize
    case .bool, .byte, .int32, .uint32, .int64, .other: return overhead
    }
  }
}
