import CloudKitModel
import Platform

extension Asset {
  /// Where the download is.
  var path: String? { json["path"].string }
}

extension Record {
  /// Where its downloads are, in the order of its fields' names.
  var assetPaths: [String] {
    fields.sorted { $0.key < $1.key }.flatMap(\.value.assets).compactMap(\.path)
  }

  /// As the server gave it.
  package var withoutPaths: Record {
    var result = self
    result.fields = fields.mapValues { value in
      value.mappingAssets { located in
        var asset = located
        asset.json["path"] = .null
        return asset
      }
    }
    return result
  }

  /// With the text that Core Data moved into an asset back in its field.
  package var withOverflowResolved: Record {
    var result = self
    let dialect = dialect
    for (name, value) in fields {
      guard let field = dialect.field(overflowingInto: name) else { continue }
      // Core Data leaves the old file behind when the text becomes short again.
      guard !holdsValue(field) else { continue }
      guard let path = value.assets.first?.path, RecordCache.isSmall(path),
        let bytes = try? Files.read(path), let text = String(validating: bytes, as: UTF8.self),
        !bytes.contains(0)
      else { continue }
      result.fields[field] = .string(text)
      result.fields[name] = nil
    }
    return result
  }
}
