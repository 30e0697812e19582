import Platform

/// What a downloaded file is, judged by its first bytes alone. A stranger never picks the
/// extension, and none of these makes a browser or a desktop run anything.
enum FileKind: String, CaseIterable {
  case png, jpg, gif, webp, heic, pdf, zip, mp4, mp3, txt, bin

  init(sniffing path: String) throws {
    let head = try Files.read(path, atMost: 512)
    func has(_ magic: String, at offset: Int = 0) -> Bool {
      head.dropFirst(offset).starts(with: magic.utf8)
    }
    let isText =
      !head.contains { $0 < 9 }
      && (0...3).contains { String(validating: head.dropLast($0), as: UTF8.self) != nil }
    let signs: [(Bool, FileKind)] = [
      (has("PNG\r\n", at: 1), .png), (head.starts(with: [0xFF, 0xD8, 0xFF]), .jpg),
      (has("GIF8"), .gif),
      (has("WEBP", at: 8), .webp), (has("ftyphei", at: 4), .heic), (has("ftyp", at: 4), .mp4),
      (has("%PDF"), .pdf),
      (has("PK\u{3}\u{4}"), .zip), (has("ID3"), .mp3), (isText, .txt),
    ]
    self = signs.first { $0.0 }?.1 ?? .bin
  }

  /// The kind of a file in the cache, whose extension came from ``init(sniffing:)``.
  init(ofCached path: String) {
    self = Self.allCases.first { path.hasSuffix("." + $0.rawValue) } ?? .bin
  }

  /// Set for the pictures that every browser and daemon can draw.
  var imageType: String? {
    [.png: "image/png", .jpg: "image/jpeg", .gif: "image/gif", .webp: "image/webp"][self]
  }
}
