import CloudKitModel
import Configuration
import Inbox
import Platform
import Rendering

/// The page that lists a summary's items, or all that are unread.
package struct ListPage {
  package static let limit: Int = 1000

  private let title: String
  private let items: [Item]
  private let total: Int

  package init(title: String, items: [Item], total: Int) {
    self.title = title
    self.items = items
    self.total = total
  }

  package var html: HTML {
    let rows = items.map { item -> HTML in
      """
      <tr><td><a dir="auto" href="\(ItemLink.url(for: item.id))">\(item.localizedTitle)</a>
      <div class="text">\(item.body.shortened(to: 300))</div></td>
      <td class="quiet"><time>\(item.receivedAt.dateAndTime)</time><br>\(item.subscription)</td></tr>

      """
    }
    let more = localized(
      "{count} more is listed by “{command}”.", plural: "{count} more are listed by “{command}”.",
      count: total - items.count, ["command": "ckbell history --all"])
    let rest: HTML? = total > items.count ? "\(more)" : nil
    return .page(
      title: title, language: localizedLanguage,
      """
      <p class="quiet">ckbell</p><h1>\(title)</h1>
      \(html: rows.isEmpty ? nil : "<table>\n\(html: rows)</table>")<footer>\(html: rest)</footer>
      """)
  }
}
