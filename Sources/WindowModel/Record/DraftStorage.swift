import CloudKitModel
import Platform

/// The texts of drafts, by path. What the disk refuses is held in memory until it takes it.
@MainLoop
final class DraftStorage {
  /// Called when the disk begins to refuse.
  var onFailure: (any Error) -> Void = { _ in }

  private var unsaved: [String: String] = [:]

  subscript(path: String) -> String? {
    // Most paths have no file.
    unsaved[path] ?? (try? Files.read(path)).map { String(decoding: $0, as: UTF8.self) }
  }

  func write(_ text: String, to path: String) {
    let wasWorking = unsaved.isEmpty
    unsaved[path] = text
    do { try flush() } catch { if wasWorking { onFailure(error) } }
  }

  /// Throws if something is still only in memory.
  func flush() throws {
    for (path, text) in unsaved {
      try Files.write(Array(text.utf8), to: path)
      unsaved[path] = nil
    }
  }

  func remove(_ path: String) throws {
    unsaved[path] = nil
    if Files.exists(path) { try Files.remove(path) }
  }

  func names(in folder: String) -> [String] {
    (Files.names(in: folder) + unsaved.keys.compactMap { $0.after(prefix: folder + "/") }).distinct
  }
}
