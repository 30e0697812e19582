import CloudKitModel
import Desktop
import Inbox
import Platform

extension Records {
  /// A list asks for many thumbnails, so a file that nobody has chosen is fetched only if small.
  private static let thumbnailLimit: Int64 = 4 << 20

  /// The path of a picture that can stand for the item in a list.
  func thumbnail(of item: Item, preferring field: String?) async throws -> String? {
    guard let record = try history.copy(of: item) else { return nil }
    func isSmall(_ value: FieldValue) -> Bool {
      !value.assets.isEmpty && value.assets.count <= 4
        && value.assets.allSatisfy { $0.size ?? .max <= Self.thumbnailLimit }
    }
    guard let field = field ?? record.displayFields.first(where: { isSmall($0.value) })?.name
    else { return nil }
    let (located, _) = await cache.withAssets(
      record, of: item, only: field,
      download: Connectivity.isMetered ? nil : accounts.download(for: item))
    cache.release(located)
    return RecordCache.picture(in: located[field])
      ?? RecordCache.heicPicture(in: located[field])
  }
}
