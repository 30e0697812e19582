import CloudKitClient
import CloudKitModel
import Configuration
import Platform

extension CloudDatabase {
  /// The record to write, once each of its files has been uploaded. One from another record is copied.
  package func storingFiles(of edit: RecordEdit.Prepared, in zone: ZoneID) async throws -> Record {
    var record = edit.record
    for (field, value) in record.fields where !value.assets.isEmpty {
      var stored: [FieldValue] = []
      for asset in value.assets {
        guard asset.json["receipt"] == .null else {
          stored.append(.asset(asset))
          continue
        }
        let bytes =
          if let new = edit.files[field] { new } else { try await copy(of: asset, in: field) }
        stored.append(
          .asset(try await upload(bytes, field: field, recordType: record.type ?? "", in: zone)))
        if edit.dialect == .sqliteData {
          record.fields[field + SQLiteData.hashSuffix] = .bytes(sha256(bytes))
          record.encryptedFields.insert(field + SQLiteData.hashSuffix)
        }
      }
      record.fields[field] = value.type == nil ? .list(.asset, stored) : stored[0]
    }
    return record
  }

  private func copy(of asset: Asset, in field: String) async throws -> [UInt8] {
    do { return try await contents(of: asset) } catch let refusal as DownloadRefused
      where refusal.mayHaveExpired
    {
      throw FeedFault.fileAddressExpired(field: field)
    }
  }
}
