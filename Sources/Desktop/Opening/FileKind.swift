import Platform

/// What a downloaded file is, judged by its content alone. A stranger never picks the extension,
/// and none of these makes a browser or a desktop run anything.
enum FileKind: String, CaseIterable {
  case png, jpg, gif, webp, heic, pdf, zip, mp4, mov, m4a, mp3, wav, ogg, flac, aac, caf, txt, bin

  init(sniffing path: String) throws {
    let type = try ContentType(ofFileAt: path)
    // The desktop's database does not know the format that iOS records in.
    let isCoreAudio = try Files.read(path, atMost: 6).starts(with: "caff\0\u{1}".utf8)
    self = isCoreAudio ? .caf : Self.allCases.first { type.conforms(to: $0.mimeType) } ?? .bin
  }

  /// The kind of a file in the cache, whose extension came from ``init(sniffing:)``.
  init(ofCached path: String) {
    self = Self.allCases.first { path.hasSuffix("." + $0.rawValue) } ?? .bin
  }

  var mimeType: String {
    switch self {
    case .png: "image/png"
    case .jpg: "image/jpeg"
    case .gif: "image/gif"
    case .webp: "image/webp"
    case .heic: "image/heif"
    case .pdf: "application/pdf"
    case .zip: "application/zip"
    case .mp4: "video/mp4"
    case .mov: "video/quicktime"
    case .m4a: "audio/mp4"
    case .mp3: "audio/mpeg"
    case .wav: "audio/x-wav"
    case .ogg: "audio/ogg"
    case .flac: "audio/flac"
    case .aac: "audio/aac"
    case .caf: "audio/x-caf"
    case .txt: "text/plain"
    case .bin: "application/octet-stream"
    }
  }

  /// Whether every browser and notification daemon can draw it.
  var isCommonPicture: Bool { [.png, .jpg, .gif, .webp].contains(self) }
}
