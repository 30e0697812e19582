import CloudKitModel
import Configuration
import Diagnostics
import Inbox
import Platform
import Rendering

/// Fetched records, their assets and their pages. No name in here comes from a record.
@MainLoop
package final class RecordCache {
  package typealias Download = @MainLoop (Asset, String) async throws -> Void

  private static let lifetime = Duration.seconds(7 * 86_400)
  private static let sizeLimit: Int64 = 512 << 20
  private static let countLimit = 2000
  /// How long a page waits for all of its pictures to be converted.
  private static let conversionLimit = Duration.seconds(4)

  private let directory: String
  /// By the stem of the file's path.
  private let downloads = SharedWork<String, String>()
  /// The files that somebody may be about to read, and since when.
  private var inUse: [String: Timestamp] = [:]
  /// As of the last pruning, with what has been downloaded since.
  private var size: Int64?

  package init(locations: Locations) { directory = locations.cache + "/records" }

  /// The record with a `path` in each asset that is here or could be downloaded, and the first
  /// failure if one could not.
  ///
  /// - Parameter progress: Is told how many of how many assets have been dealt with.
  package func withAssets(
    _ record: Record, of item: any Subject, only field: String? = nil, download: Download?,
    progress: (Int, Int) -> Void = { _, _ in }
  )
    async -> (record: Record, failure: (any Error)?)
  {
    var paths: [Asset: String] = [:]
    var failure: (any Error)?
    var download = download
    let assets = (field.map { record[$0].map { [$0] } ?? [] } ?? Array(record.fields.values))
      .flatMap(\.assets)
    for (index, asset) in assets.enumerated() {
      guard let url = asset.downloadURL else { continue }
      progress(index, assets.count)
      let stem = path(
        of: fingerprint(item.key) + "." + fingerprint(asset.checksum ?? url), for: item)
      do {
        paths[asset] = try await file(at: stem, for: asset, download: download)
      } catch {
        failure = failure ?? error
        // A host that has fallen silent would keep each of the others waiting as long.
        if error is DeadlineError || error is CancellationError { download = nil }
      }
    }
    var result = record
    result.fields = record.fields.mapValues { value in
      value.mappingAssets { asset in
        var located = asset
        // Also when it is absent: a path that the server sent must not pass for ours.
        located.json["path"] = paths[asset]?.json ?? .null
        return located
      }
    }
    return (result, failure)
  }

  private func file(at stem: String, for asset: Asset, download: Download?) async throws -> String?
  {
    if let path = FileKind.allCases.lazy.map({ "\(stem).\($0.rawValue)" }).first(
      where: Files.exists)
    {
      Files.touch(path)
      inUse[path] = SystemClock().now
      return path
    }
    guard let download else { return nil }
    return try await downloads.value(for: stem) {
      try await self.fetch(asset, to: stem, download: download)
    }
  }

  private func fetch(_ asset: Asset, to stem: String, download: Download) async throws -> String {
    let arrival = "\(stem).\(Inbox.randomID())"
    let expected = min(max(asset.size ?? 0, 0), Self.sizeLimit)
    if size.map({ $0 + expected > Self.sizeLimit }) ?? true {
      try prune(at: SystemClock().now, leaving: expected)
    }
    try await download(asset, arrival)
    size = size.map { $0 + (Files.status(of: arrival)?.size ?? 0) }
    let path = "\(stem).\(try FileKind(sniffing: arrival).rawValue)"
    try Files.move(arrival, to: path)
    inUse[path] = SystemClock().now
    return path
  }

  /// The first picture in a field of a record that went through ``withAssets(_:of:only:download:progress:)``.
  package static func picture(in value: FieldValue?) -> String? {
    value?.assets.compactMap(\.path).first(where: isPicture)
  }

  nonisolated static func isPicture(_ path: String) -> Bool {
    FileKind(ofCached: path).isCommonPicture && isSmall(path)
  }

  /// Whether a file may be drawn or read whole.
  nonisolated static func isSmall(_ path: String) -> Bool {
    Files.status(of: path)?.size ?? .max <= 16 << 20
  }

  /// The first HEIC picture in such a field, which only the window can draw as it is.
  package static func heicPicture(in value: FieldValue?) -> String? {
    value?.assets.compactMap(\.path).first { FileKind(ofCached: $0) == .heic }
  }

  /// By path: JPEG copies of the record's HEIC pictures, as many as libheif's converter makes in time.
  package func jpegCopies(in record: Record) async -> [String: Result<String, HEICProblem>] {
    let clock = SystemClock()
    let end = clock.uptime + Self.conversionLimit
    var copies: [String: Result<String, HEICProblem>] = [:]
    for path in record.assetPaths where FileKind(ofCached: path) == .heic && Self.isSmall(path) {
      let copy = path + ".jpg"
      do {
        if !Files.exists(copy) {
          guard clock.uptime < end else { throw HEICProblem.tooSlow }
          try await convertHEIC(at: path, toJPEGAt: copy, within: end - clock.uptime)
        }
        copies[path] = .success(copy)
        inUse[copy] = clock.now
      } catch {
        copies[path] = .failure(error as? HEICProblem ?? .undecodable)
        Log.warning("a HEIC picture stays a link: \(error)")
      }
    }
    return copies
  }

  /// Returns the file's path.
  ///
  /// - Parameter item: Whose file it is; `nil` for a list of several.
  package func write(_ bytes: [UInt8], named name: String, for item: (any Subject)? = nil) throws
    -> String
  {
    let path = path(of: name, for: item)
    try Files.write(bytes, to: path)
    inUse[path] = SystemClock().now
    return path
  }

  /// Lets the assets of a record go when room is needed, since their reader has finished.
  package func release(_ record: Record) {
    for path in record.assetPaths { inUse[path] = nil }
  }

  /// Removes what has not been used for a week, and then the oldest until the rest fits.
  package func prune(at now: Timestamp, leaving room: Int64 = 0) throws {
    // A handler that has just started may not have opened its files yet.
    inUse = inUse.filter { now - $0.value < .seconds(60) }
    let files = Files.names(in: directory).compactMap { name in
      Files.status(of: "\(directory)/\(name)").map { (path: "\(directory)/\(name)", status: $0) }
    }
    var kept: Int64 = 0
    for (index, file) in files.sorted(by: { $0.status.modified > $1.status.modified }).enumerated()
    {
      let age = now - file.status.modified
      let isArriving = Files.name(of: file.path).hasPrefix(".") && age < .seconds(60)
      let fits = kept + file.status.size + room <= Self.sizeLimit && index < Self.countLimit
      if inUse[file.path] != nil || isArriving || fits && age < Self.lifetime {
        kept += file.status.size
      } else {
        try Files.remove(file.path)
      }
    }
    size = kept
  }

  /// Removes the files of these items and records, and the pages that may list any of them.
  package func erase(stems: Set<String>) throws {
    for name in Files.names(in: directory) where !name.hasPrefix(".") {
      let owned = name.halves(around: "-").flatMap { Int64($0.before) == nil ? nil : $0.after }
      if owned.map({ stems.contains(String($0.prefix { $0 != "." })) }) ?? true {
        try Files.remove("\(directory)/\(name)")
      }
    }
  }

  /// Removes the files of these profiles, and those that may be anybody's.
  package func erase(profiles: [Int64]) throws {
    for name in Files.names(in: directory) where !name.hasPrefix(".") {
      let owner = name.halves(around: "-").flatMap { Int64($0.before) }
      if owner.map(profiles.contains) ?? true { try Files.remove("\(directory)/\(name)") }
    }
  }

  func path(of name: String, for item: (any Subject)?) -> String {
    "\(directory)/\(item.map { "\($0.profile)-" } ?? "")\(name)"
  }
}
