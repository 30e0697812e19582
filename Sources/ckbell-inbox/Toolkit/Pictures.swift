import CAdwaita
import Platform
import Rendering

/// Decodes pictures on a thread of their own, so that none can stall the window.
@MainLoop
enum Pictures {
  enum Refusal: Error, Equatable, CustomStringConvertible {
    case undecodable
    case tooLarge(width: Int32, height: Int32)

    var description: String {
      switch self {
      case .undecodable: localized("This picture is damaged, or no decoder for it is installed.")
      case .tooLarge(let width, let height):
        localized(
          "At {width} × {height} pixels, this picture is too large to show.",
          ["width": "\(width)", "height": "\(height)"])
      }
    }
  }

  private struct Decoded: @unchecked Sendable {
    let pixbuf: OpaquePointer
  }

  /// A decoder holds four bytes for each pixel, however small the result is to be.
  private nonisolated static let pixelLimit = 64_000_000
  static let worker = Worker(name: "pictures")
  private static let lock = AsyncLock()

  /// A texture that fits a square of `side` pixels, and its height. A small picture is not enlarged.
  static func load(_ path: String, fitting side: Int, height: Int = .max) async throws -> (
    texture: Widget, height: Int
  ) {
    let decoded = try await decodeInTurn(path, side: side, height: height)
    defer { g_object_unref(.init(decoded.pixbuf)) }
    return (
      Widget(taking: .init(gdk_texture_new_for_pixbuf(decoded.pixbuf))),
      Int(gdk_pixbuf_get_height(decoded.pixbuf))
    )
  }

  /// The middle square of a picture.
  static func loadSquare(_ path: String, side: Int) async throws -> Widget {
    let whole = try await decodeInTurn(path, side: side).pixbuf
    let width = gdk_pixbuf_get_width(whole)
    let height = gdk_pixbuf_get_height(whole)
    let edge = min(width, height)
    let square = gdk_pixbuf_new_subpixbuf(
      whole, (width - edge) / 2, (height - edge) / 2, edge, edge)
    defer { for pixbuf in [whole, square] { g_object_unref(.init(pixbuf)) } }
    return Widget(taking: .init(gdk_texture_new_for_pixbuf(square)))
  }

  /// A picture that is no longer wanted when its turn comes is skipped.
  private static func decodeInTurn(_ path: String, side: Int, height: Int = .max) async throws
    -> Decoded
  {
    try await lock.withLock {
      try Task.checkCancellation()
      return try await worker.run {
        try decode(path, side: Int32(side), heightLimit: Int32(min(side, height)))
      }
    }
  }

  private nonisolated static func decode(_ path: String, side: Int32, heightLimit: Int32) throws
    -> Decoded
  {
    var width: Int32 = 0
    var height: Int32 = 0
    guard gdk_pixbuf_get_file_info(path, &width, &height) != nil, width > 0, height > 0 else {
      throw Refusal.undecodable
    }
    guard Int(width) * Int(height) <= pixelLimit else {
      throw Refusal.tooLarge(width: width, height: height)
    }
    guard
      let scaled = gdk_pixbuf_new_from_file_at_scale(
        path, min(width, side), min(height, heightLimit), 1, nil)
    else { throw Refusal.undecodable }
    defer { g_object_unref(.init(scaled)) }
    guard let upright = gdk_pixbuf_apply_embedded_orientation(scaled) else {
      throw Refusal.undecodable
    }
    return Decoded(pixbuf: upright)
  }
}
