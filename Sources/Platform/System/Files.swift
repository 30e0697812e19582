internal import CGLib
import CloudKitModel
import Glibc

/// Files and directories, named by path. What is created is private to the user by default.
package enum Files {
  package struct Status: Sendable {
    package let size: Int64
    package let modified: Timestamp
    package let permissions: Int
    package let isDirectory: Bool
    package let isRegularFile: Bool
  }

  package static func status(of path: String) -> Status? {
    var info = stat()
    guard stat(path, &info) == 0 else { return nil }
    return Status(
      size: Int64(info.st_size),
      modified: Timestamp(milliseconds: 0) + .seconds(info.st_mtim.tv_sec)
        + .nanoseconds(info.st_mtim.tv_nsec),
      permissions: Int(info.st_mode & 0o777), isDirectory: info.st_mode & S_IFMT == S_IFDIR,
      isRegularFile: info.st_mode & S_IFMT == S_IFREG)
  }

  package static func exists(_ path: String) -> Bool { status(of: path) != nil }

  package static func read(_ path: String, atMost limit: Int = .max) throws -> [UInt8] {
    try Descriptor(reading: path).read(atMost: limit)
  }

  /// Replaces the file whole or not at all. With `durably`, that also survives a power cut.
  package static func read(lastBytes count: Int, of path: String) throws -> [UInt8] {
    let file = try Descriptor(reading: path)
    // This fails for a file that is shorter, which is then read whole.
    lseek(file.number, -count, SEEK_END)
    return try file.read(atMost: count)
  }

  package static func write(
    _ bytes: [UInt8], to path: String, permissions: Int = 0o600, durably: Bool = false
  ) throws {
    let draft = try Draft(for: path)
    try draft.append(bytes)
    try draft.publish(permissions: permissions, durably: durably)
  }

  /// A file that gets its name only once it is complete.
  package final class Draft {
    private let path: String
    private let file: Descriptor

    package init(for path: String) throws {
      try makeDirectory(parent(of: path))
      self.path = path
      file = try Descriptor(
        updating: "\(parent(of: path))/.draft-\([UInt8].random(count: 8).hexadecimal)")
    }

    deinit { unlink(file.name) }

    package func append(_ bytes: [UInt8]) throws { try file.write(bytes) }

    package func publish(permissions: Int = 0o600, durably: Bool = false) throws {
      guard fchmod(file.number, mode_t(permissions)) == 0, !durably || fsync(file.number) == 0,
        rename(file.name, path) == 0
      else { throw PlatformError(failedTo: "write \(path)") }
    }
  }

  package static func makeDirectory(_ path: String, permissions: Int = 0o700) throws {
    guard g_mkdir_with_parents(path, gint(permissions)) == 0 else {
      throw PlatformError(failedTo: "create \(path)")
    }
  }

  package static func makeTemporaryDirectory(prefix: String) throws -> String {
    takeString(try checked { g_dir_make_tmp(prefix + "-XXXXXX", $0) }) ?? ""
  }

  package static func move(_ path: String, to destination: String) throws {
    guard rename(path, destination) == 0 else { throw PlatformError(failedTo: "move \(path)") }
  }

  /// Removes a file, or a directory with all that it holds, without following links.
  package static func remove(_ path: String) throws {
    if unlink(path) == 0 || errno == ENOENT { return }
    guard errno == EISDIR else { throw PlatformError(failedTo: "remove \(path)") }
    for name in names(in: path) { try remove("\(path)/\(name)") }
    guard rmdir(path) == 0 else { throw PlatformError(failedTo: "remove \(path)") }
  }

  /// Makes a symbolic link. If several try at once, also over NFS, one succeeds.
  package static func makeLink(at path: String, to destination: String) throws {
    guard symlink(destination, path) == 0 else { throw PlatformError(failedTo: "create \(path)") }
  }

  package static func destination(ofLink path: String) -> String? {
    takeString(g_file_read_link(path, nil))
  }

  /// Marks the file as used just now.
  /// Whether the disk that has `directory` takes nothing more from this user.
  package static func isFull(_ directory: String) -> Bool {
    var disk = statvfs()
    guard statvfs(directory, &disk) == 0 else {
      return !exists(directory) && directory != "/" && isFull(parent(of: directory))
    }
    return disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < 64 << 10
  }

  package static func touch(_ path: String) { utimes(path, nil) }

  /// Sorted; none when the directory cannot be read.
  package static func names(in directory: String) -> [String] {
    guard let handle = g_dir_open(directory, 0, nil) else { return [] }
    defer { g_dir_close(handle) }
    var names: [String] = []
    while let name = g_dir_read_name(handle) { names.append(String(cString: name)) }
    return names.sorted()
  }

  package static func parent(of path: String) -> String {
    takeString(g_path_get_dirname(path)) ?? "."
  }

  package static func name(of path: String) -> String {
    takeString(g_path_get_basename(path)) ?? path
  }

  /// Resolves `~`, and a relative path against `directory` or else the working directory.
  package static func absolute(_ path: String, in directory: String? = nil) -> String {
    takeString(g_canonicalize_filename(expandingHome(path), directory)) ?? path
  }

  package static func expandingHome(_ path: String) -> String {
    path == "~" || path.hasPrefix("~/") ? Host.home + path.dropFirst() : path
  }

  package static func followingLinks(_ path: String) -> String {
    takeString(realpath(path, nil)) ?? path
  }

  package static func url(of path: String) -> String {
    takeString(g_filename_to_uri(absolute(path), nil, nil)) ?? path
  }

  /// Calls `body` when the file is written, replaced or removed.
  @MainLoop
  package static func watch(_ path: String, _ body: @escaping @MainLoop () -> Void) throws
    -> Registration
  {
    let file = Object(taking: g_file_new_for_path(path))
    let monitor = try checked { g_file_monitor_file(file.opaque, .init(rawValue: 0), nil, $0) }
    guard let monitor else { throw PlatformError("cannot watch \(path)") }
    return Object(taking: monitor).connect("changed", body)
  }
}
