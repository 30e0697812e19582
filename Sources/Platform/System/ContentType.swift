internal import CGLib

/// A MIME type, from the desktop's shared database.
package struct ContentType: Sendable {
  /// That database looks no further into a file.
  private static let headSize = 4096

  private let name: String

  /// Judges by the file's first bytes, and never by its name.
  package init(ofFileAt path: String) throws {
    let head = try Files.read(path, atMost: Self.headSize)
    name = takeString(g_content_type_guess(nil, head, gsize(head.count), nil)) ?? ""
  }

  /// Whether this is `type` or a kind of it, as HTML is of `text/plain`.
  package func conforms(to type: String) -> Bool { g_content_type_is_a(name, type) != 0 }
}
