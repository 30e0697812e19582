internal import CGLib
import Glibc

/// An open file.
package final class Descriptor: Sendable {
  package static let standardInput: Descriptor = Descriptor(STDIN_FILENO, name: "standard input")
  static let standardOutput = Descriptor(STDOUT_FILENO, name: "standard output")
  static let standardError = Descriptor(STDERR_FILENO, name: "standard error")

  let number: Int32
  package let name: String

  init(_ number: Int32, name: String) {
    self.number = number
    self.name = name
  }

  private convenience init(path: String, flags: Int32, action: String) throws {
    let number = open(path, flags | O_CLOEXEC, 0o600)
    guard number >= 0 else { throw PlatformError(failedTo: "\(action) \(path)") }
    self.init(number, name: path)
  }

  package convenience init(reading path: String) throws {
    try self.init(path: path, flags: O_RDONLY, action: "read")
  }

  /// Opens for reading and writing, creating a file that only the user can read.
  package convenience init(updating path: String) throws {
    try self.init(path: path, flags: O_RDWR | O_CREAT, action: "write")
  }

  deinit { close(number) }

  /// Reads until the end, or until there are `limit` bytes.
  package func read(atMost limit: Int) throws -> [UInt8] {
    var bytes: [UInt8] = []
    var buffer = [UInt8](repeating: 0, count: min(limit, 1 << 14))
    while bytes.count < limit {
      let count = Glibc.read(number, &buffer, min(buffer.count, limit - bytes.count))
      if count == 0 { break }
      if count < 0, errno != EINTR { throw PlatformError(failedTo: "read \(name)") }
      bytes += buffer.prefix(max(count, 0))
    }
    return bytes
  }

  package func write(_ bytes: [UInt8]) throws {
    var rest = bytes[...]
    while !rest.isEmpty {
      let count = rest.withUnsafeBytes { Glibc.write(number, $0.baseAddress, $0.count) }
      if count < 0, errno != EINTR { throw PlatformError(failedTo: "write \(name)") }
      rest.removeFirst(max(count, 0))
    }
  }

  /// Replaces the contents in place.
  package func overwrite(with bytes: [UInt8]) throws {
    rewind()
    try write(bytes)
    guard lseek(number, 0, SEEK_END) == bytes.count || ftruncate(number, bytes.count) == 0 else {
      throw PlatformError(failedTo: "write \(name)")
    }
  }

  package func rewind() { lseek(number, 0, SEEK_SET) }

  /// Takes the file's exclusive lock, unless another holds it. Closing the file releases it.
  package func tryLock() -> Bool { flock(number, LOCK_EX | LOCK_NB) == 0 }

  /// Calls `body` whenever there is something to read.
  @MainLoop
  func whenReadable(_ body: @escaping @MainLoop () -> Void) -> Registration {
    let callback: GUnixFDSourceFunc = { _, _, data in
      MainLoop.enter(unbox(data, as: (@MainLoop () -> Void).self))
      return 1
    }
    let source: UnsafeMutablePointer<GSource> = g_unix_fd_source_new(number, shim_io_in)
    g_source_set_callback(
      source, unsafeBitCast(callback, to: GSourceFunc.self), box(body), releaseBox)
    return attach(source)
  }

  @MainLoop
  func waitUntilReadable() async {
    let wakeup = Wakeup()
    let watch = whenReadable { wakeup.ring() }
    await wakeup.wait()
    watch.cancel()
  }
}
