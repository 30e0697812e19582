import CloudKitModel

/// `ckbell://item/ID`. Any web page can follow one, so it does nothing but open what exists.
package enum ItemLink {
  private static let prefix = "ckbell://item/"

  package static func url(for id: String) -> String { prefix + id }

  package static func id(in url: String) -> String? {
    url.after(prefix: prefix).flatMap { $0.allSatisfy(\.isHexDigit) ? $0.nonEmpty : nil }
  }
}
