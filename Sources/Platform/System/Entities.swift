import CloudKitModel
import Glibc

/// Turns `&deg;` into `°`, with the table in md4c's HTML renderer. That is loaded only for as long as a
/// text needs it, since linking it would keep the table in the idle agent.
package final class Entities {
  private typealias Output =
    @convention(c) (UnsafePointer<CChar>?, UInt32, UnsafeMutableRawPointer?) -> Void
  private typealias Render =
    @convention(c) (UnsafePointer<CChar>?, UInt32, Output, UnsafeMutableRawPointer?, UInt32, UInt32)
    -> Int32

  /// The renderer gives these back as entities.
  private static let escapes = ["&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": "\""]

  private final class Buffer {
    var bytes: [UInt8] = []
  }

  private var library: UnsafeMutableRawPointer?

  package init() {}

  deinit { if let library { dlclose(library) } }

  /// An entity that is not known stays as it is.
  package func text(of entity: String) -> String {
    if let text = Self.escapes[entity] { return text }
    library = library ?? dlopen("libmd4c-html.so.0", RTLD_NOW)
    guard let library, let symbol = dlsym(library, "md_html") else { return entity }
    let buffer = Buffer()
    let data = box(buffer)
    defer { releaseBox(data) }
    let output: Output = { start, count, data in
      unbox(data, as: Buffer.self).bytes += UnsafeRawBufferPointer(start: start, count: Int(count))
    }
    _ = unsafeBitCast(symbol, to: Render.self)(
      entity, UInt32(entity.utf8.count), output, data, 0, 0)
    let text = String(
      decoding: buffer.bytes.dropFirst("<p>".count).dropLast("</p>\n".count), as: UTF8.self)
    return text.hasPrefix("&") ? Self.escapes[text] ?? entity : text
  }
}
