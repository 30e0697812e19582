import CloudKitModel
import Configuration
import Inbox
import Platform

/// Fetched records, their assets and their pages. No name in here comes from a record.
@MainLoop
package struct RecordCache {
  package typealias Download = @MainLoop (Asset, String) async throws -> Void

  private static let lifetime = Duration.seconds(7 * 86_400)
  private static let sizeLimit: Int64 = 512 << 20
  private static let countLimit = 2000

  private let directory: String

  package init(locations: Locations) { directory = locations.cache + "/records" }

  /// The record with a `path` in each asset that is here or could be downloaded, and the first
  /// failure if one could not.
  package func withAssets(
    _ record: Record, of item: Item, only field: String? = nil, download: Download?
  )
    async -> (record: Record, failure: (any Error)?)
  {
    var paths: [Asset: String] = [:]
    var failure: (any Error)?
    let values = field.map { record[$0].map { [$0] } ?? [] } ?? Array(record.fields.values)
    for asset in values.flatMap(\.assets) {
      guard let url = asset.downloadURL else { continue }
      let stem =
        "\(directory)/\(fingerprint("\(item.profile) \(item.key) \(asset.checksum ?? url)"))"
      do {
        paths[asset] = try await file(at: stem, for: asset, download: download)
      } catch {
        failure = failure ?? error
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
      return path
    }
    guard let download else { return nil }
    let arrival = "\(stem).\(Inbox.randomID())"
    try await download(asset, arrival)
    let path = "\(stem).\(try FileKind(sniffing: arrival).rawValue)"
    try Files.move(arrival, to: path)
    return path
  }

  /// The first picture in a field of a record that went through ``withAssets(_:of:only:download:)``.
  package static func picture(in value: FieldValue?) -> String? {
    value?.assets.compactMap(\.path).first(where: isPicture)
  }

  nonisolated static func isPicture(_ path: String) -> Bool {
    FileKind(ofCached: path).imageType != nil && Files.status(of: path)?.size ?? .max <= 16 << 20
  }

  /// Returns the file's path.
  package func write(_ bytes: [UInt8], named name: String) throws -> String {
    try Files.write(bytes, to: "\(directory)/\(name)")
    return "\(directory)/\(name)"
  }

  /// Removes what has not been used for a week, and then the oldest until the rest fits.
  package func prune(at now: Timestamp) throws {
    let files = Files.names(in: directory).compactMap { name in
      Files.status(of: "\(directory)/\(name)").map { (path: "\(directory)/\(name)", status: $0) }
    }
    var size: Int64 = 0
    for (index, file) in files.sorted(by: { $0.status.modified > $1.status.modified }).enumerated()
    {
      size += file.status.size
      let age = now - file.status.modified
      // A handler that has just started may not have opened its files yet.
      let isOver = age > .seconds(60) && (size > Self.sizeLimit || index >= Self.countLimit)
      if isOver || age > Self.lifetime { try Files.remove(file.path) }
    }
  }
}

extension Asset {
  /// Where the download is.
  var path: String? { json["path"].string }
}

extension Record {
  /// With the text that Core Data moved into an asset back in its field.
  var withOverflowResolved: Record {
    var result = self
    for (name, value) in fields
    where name.hasPrefix(CoreData.prefix) && name.hasSuffix(CoreData.overflowSuffix) {
      guard let path = value.assets.first?.path, Files.status(of: path)?.size ?? .max <= 16 << 20,
        let bytes = try? Files.read(path), let text = String(validating: bytes, as: UTF8.self),
        !bytes.contains(0)
      else { continue }
      result.fields[String(name.dropLast(CoreData.overflowSuffix.count))] = .string(text)
      result.fields[name] = nil
    }
    return result
  }
}
