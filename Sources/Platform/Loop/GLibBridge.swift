internal import CGLib
import CloudKitModel
import Glibc

/// A failure of the operating system or of a C library, in that library's words.
public struct PlatformError: Error, Sendable, CustomStringConvertible {
  public let description: String

  package init(_ description: String) { self.description = description }

  /// The current `errno`.
  init(failedTo action: String) {
    let code = errno
    description = "cannot \(action): \(String(cString: g_strerror(code)))"
  }
}

typealias ErrorSlot = UnsafeMutablePointer<UnsafeMutablePointer<GError>?>

/// Calls a function that reports through a `GError`, and throws what it reports.
@discardableResult
func checked<Value>(_ call: (ErrorSlot) -> Value) throws -> Value {
  var error: UnsafeMutablePointer<GError>?
  let value = call(&error)
  guard let error else { return value }
  defer { g_error_free(error) }
  if g_error_matches(error, g_io_error_quark(), gint(G_IO_ERROR_CANCELLED.rawValue)) != 0 {
    throw CancellationError()
  }
  let remoteName = takeString(g_dbus_error_get_remote_error(error))
  g_dbus_error_strip_remote_error(error)
  let message = String(cString: error.pointee.message)
  if let remoteName { throw BusError(name: remoteName, message) }
  throw error.pointee.domain == g_tls_error_quark()
    ? TLSError(reason: message) as any Error : PlatformError(message)
}

/// Owns one reference to a GObject.
final class Object: @unchecked Sendable {
  let raw: UnsafeMutableRawPointer

  init(taking pointer: UnsafeMutableRawPointer) { raw = pointer }
  convenience init(taking pointer: OpaquePointer) { self.init(taking: .init(pointer)) }
  convenience init(retaining pointer: OpaquePointer) {
    self.init(taking: g_object_ref(.init(pointer)))
  }

  deinit { g_object_unref(raw) }

  var opaque: OpaquePointer { OpaquePointer(raw) }

  func cast<Instance>() -> UnsafeMutablePointer<Instance> {
    raw.assumingMemoryBound(to: Instance.self)
  }

  /// Calls `body` for a signal that has no arguments.
  @MainLoop
  func connect(_ signal: String, _ body: @escaping @MainLoop () -> Void) -> Registration {
    // Swapped, the user data comes first, so one callback fits signals of any arity.
    connect(signal, unsafeBitCast(callBoxed, to: GCallback.self), data: box(body))
  }

  /// `callback` gets `data`, which is from ``box(_:)``, and then the signal's arguments.
  @MainLoop
  func connect(_ signal: String, _ callback: GCallback, data: UnsafeMutableRawPointer)
    -> Registration
  {
    let id = g_signal_connect_data(
      raw, signal, callback, data, releaseHandler, shim_connect_swapped)
    return Registration { g_signal_handler_disconnect(self.raw, id) }
  }
}

private final class Box<Value> {
  let value: Value

  init(_ value: Value) { self.value = value }
}

/// Wraps a Swift value as C user data, which ``releaseBox`` frees.
func box<Value>(_ value: Value) -> UnsafeMutableRawPointer {
  Unmanaged.passRetained(Box(value)).toOpaque()
}

func unbox<Value>(_ data: UnsafeMutableRawPointer?, as type: Value.Type) -> Value {
  guard let data else { preconditionFailure("GLib dropped a callback's user data") }
  return Unmanaged<Box<Value>>.fromOpaque(data).takeUnretainedValue().value
}

let releaseBox: @convention(c) (UnsafeMutableRawPointer?) -> Void = { data in
  data.map { Unmanaged<AnyObject>.fromOpaque($0).release() }
}

/// GLib calls this on whichever thread lets go of the object last, as the bus's own may.
private let releaseHandler: GClosureNotify = { data, _ in releaseBox(data) }

private let callBoxed: @convention(c) (UnsafeMutableRawPointer?) -> Void = { data in
  MainLoop.enter(unbox(data, as: (@MainLoop () -> Void).self))
}

/// Hands `source` to the main loop, which calls `body` when it is ready.
@MainLoop
func attach(
  _ source: UnsafeMutablePointer<GSource>, repeats: Bool, _ body: @escaping @MainLoop () -> Void
) -> Registration {
  let callback: GSourceFunc = { data in
    let (body, repeats) = unbox(data, as: (@MainLoop () -> Void, Bool).self)
    MainLoop.enter(body)
    return repeats ? 1 : 0
  }
  g_source_set_callback(source, callback, box((body, repeats)), releaseBox)
  return attach(source)
}

@MainLoop
func attach(_ source: UnsafeMutablePointer<GSource>) -> Registration {
  g_source_attach(source, nil)
  let owner = SourceOwner(source: source)
  return Registration { g_source_destroy(owner.source) }
}

private final class SourceOwner {
  let source: UnsafeMutablePointer<GSource>

  init(source: UnsafeMutablePointer<GSource>) { self.source = source }
  deinit { g_source_unref(source) }
}

/// Copies and frees a string that GLib allocated.
func takeString(_ pointer: UnsafeMutablePointer<CChar>?) -> String? {
  defer { g_free(pointer) }
  return pointer.map { String(cString: $0) }
}

/// Copies a null-terminated array of strings.
func strings(in vector: UnsafePointer<UnsafePointer<CChar>?>?) -> [String] {
  var result: [String] = []
  while let next = vector?[result.count] { result.append(String(cString: next)) }
  return result
}

/// Copies and frees a null-terminated array of strings.
func takeStrings(_ vector: StringVector?) -> [String] {
  defer { g_strfreev(vector) }
  return strings(in: vector.map(constant))
}

typealias StringVector = UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>

/// A null-terminated copy, to be freed with `g_strfreev`.
func makeVector(_ strings: [String]) -> StringVector {
  let builder = g_strv_builder_new()
  defer { g_strv_builder_unref(builder) }
  for string in strings { g_strv_builder_add(builder, string.withoutNUL) }
  return g_strv_builder_end(builder)
}

func constant(_ vector: StringVector) -> UnsafePointer<UnsafePointer<CChar>?> {
  UnsafeRawPointer(vector).assumingMemoryBound(to: UnsafePointer<CChar>?.self)
}

/// Copies and releases a `GBytes`.
func takeBytes(_ bytes: OpaquePointer?) -> [UInt8] {
  guard let bytes else { return [] }
  defer { g_bytes_unref(bytes) }
  var count: gsize = 0
  let start = g_bytes_get_data(bytes, &count)
  return Array(UnsafeRawBufferPointer(start: start, count: Int(count)))
}

extension String {
  /// C would take a NUL for the end of the text.
  package var withoutNUL: String {
    utf8.contains(0) ? replacingScalars { $0 == "\0" ? "\u{FFFD}" : nil } : self
  }
}
