import Platform

/// Why a HEIC picture is not drawn.
package enum HEICProblem: Error, Sendable, Equatable, CustomStringConvertible {
  case noConverter
  case tooSlow
  /// From iOS 18 on, a photo has a tone map, which libheif reads from 1.18 on.
  case needsNewerLibrary
  case undecodable

  /// The likely cause, once a decoder has refused the file at `path`.
  package init(refusedFileAt path: String) {
    let brands = ((try? Files.read(path, atMost: 64)) ?? []).filter { $0 != 0 }
    self = brands.contains(bytesOf: "tmap") ? .needsNewerLibrary : .undecodable
  }

  package var description: String {
    switch self {
    case .noConverter:
      localized("Showing this HEIC picture needs heif-convert, which comes with libheif's tools.")
    case .tooSlow: localized("This HEIC picture took too long to convert.")
    case .needsNewerLibrary:
      localized("This photo is from iOS 18 or later. Showing it needs libheif 1.18 or later.")
    case .undecodable:
      localized("This HEIC picture is damaged, or libheif or its HEVC decoder is not installed.")
    }
  }
}
