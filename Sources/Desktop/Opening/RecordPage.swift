import CloudKitModel
import Configuration
import Inbox
import Platform
import Rendering

/// The page that a click opens when no handler is set: one file that needs no other to display.
package struct RecordPage {
  /// Pictures beyond this many bytes are loaded from their files, to keep the page small.
  private static let inlineLimit: Int64 = 4 << 20

  private let item: any Subject
  private let record: Record?
  private let isStale: Bool
  /// By path: where a sandboxed browser finds a file of the record.
  private var lentURLs: [String: String] = [:]

  /// By field: the records that this one refers to.
  package var references: [String: Record] = [:]
  /// By path: what is drawn in place of a picture that browsers cannot draw, or why nothing is.
  package var jpegCopies: [String: Result<String, HEICProblem>] = [:]

  package init(item: any Subject, record: Record?, isStale: Bool) {
    self.item = item
    self.record = record?.withOverflowResolved
    self.isStale = isStale
  }

  /// Lets `browser` read the record's files, if it is a Snap or a Flatpak.
  @MainLoop
  package mutating func lendFiles(to browser: Application) async throws {
    guard browser.sandboxID != nil, let record else { return }
    for path in record.assetPaths + jpegCopies.values.compactMap({ try? $0.get() }) {
      lentURLs[path] = try await browser.url(ofFile: path)
    }
  }

  package var html: HTML {
    // Text comes first, since a tall picture would push it off the screen.
    let message = item.isMessage ? record.map(Message.init) : nil
    let layout = record.map { RecordLayout($0) }
    let ordered =
      layout.map {
        [$0.titleField].compactMap(\.self) + $0.texts + $0.values + $0.emptyFields + $0.details
          + $0.files
      } ?? []
    let fields =
      message?.details
      ?? ordered.compactMap { field in field.value.map { (name: field.name, value: $0) } }
    var room = Self.inlineLimit
    let rows = (fields.filter(\.value.assets.isEmpty) + fields.filter { !$0.value.assets.isEmpty })
      .map { name, value -> HTML in
        var content =
          references[name].flatMap { value.members.count == 1 ? summary(of: $0) : nil }
          ?? cell(value, room: &room)
        if value.holdsSecret(named: name) {
          content = "<details><summary>\(localized("Details"))</summary>\(html: content)</details>"
        }
        return
          "<tr><th scope=\"row\" title=\"\(name)\">\(name.fieldLabel)</th><td>\(html: content)</td></tr>\n"
      }
    let zone = item.address.flatMap { $0.zone.isDefault ? nil : $0.zone.name }
    let place = [
      record?.displayType, message == nil ? zone : item.subscriptionName,
      item.account,
    ]
    let facts = [
      record?.created.map { localized("Created {time}", ["time": $0.time.dateAndTime]) },
      record?.modified.map { localized("Changed {time}", ["time": $0.time.dateAndTime]) },
      item.address.map { localized("Record {name}", ["name": $0.name]) },
    ]
    let text = message?.text ?? (rows.isEmpty ? RichText(plain: (item as? Item)?.body ?? "") : nil)
    let card: HTML? = text.map { #"<div class="card prose">\#(html: HTML($0))</div>"# }
    let content: HTML =
      "\(html: card)\(html: rows.isEmpty ? nil : "<table>\n\(html: rows)</table>")"
    return .page(
      title: item.localizedTitle, language: localizedLanguage,
      """
      <p class="quiet">\(place.compactMap(\.self).joined(separator: " · "))</p>
      <h1 dir="auto">\(item.localizedTitle)</h1>
      \(html: note.map { #"<p class="note">\#($0)</p>"# })\(html: content)
      <footer>\(facts.compactMap(\.self).joined(separator: " · "))</footer>
      """)
  }

  /// A referred record's own references stay names, so a cycle ends here.
  private func summary(of referred: Record) -> HTML {
    let shown = referred.displayFields.filter { !$0.value.holdsSecret(named: $0.name) }
    let lines = shown.prefix(12).map { name, value -> HTML in
      #"<div class="text"><span class="quiet">\#(name)</span> \#(value.readableText.shortened(to: 2000))</div>"#
    }
    return
      #"<div class="referred"><p class="quiet">\#(referred.displayType ?? "") \#(referred.name)</p>\#(html: lines)</div>"#
  }

  private var note: String? {
    guard isStale else { return nil }
    return item.reason == .deleted
      ? localized("This record has been deleted. This is the last copy that ckbell had.")
      : localized(
        "Stale copy: the server could not be reached, so this is the last one that ckbell had.")
  }

  private func cell(_ value: FieldValue, room: inout Int64) -> HTML {
    switch value {
    case .list(_, let values) where values.isEmpty: quiet(localized("none"))
    case .list(_, let values):
      "<ul>\(html: values.map { "<li>\(html: cell($0, room: &room))</li>" })</ul>"
    case .timestamp(let time): #"<time datetime="\#(time.iso8601)">\#(value.readableText)</time>"#
    case .location(let place):
      """
      \(value.readableText) · <a rel="noreferrer" \
      href="https://www.openstreetmap.org/?mlat=\("\(place.latitude)")&amp;mlon=\("\(place.longitude)")">\(localized("map"))</a>
      """
    case .asset(let asset): cell(asset, label: value.readableText, room: &room)
    case .string: #"<div class="prose">\#(html: HTML(RichText(plain: value.readableText)))</div>"#
    default: #"<div class="text">\#(value.readableText)</div>"#
    }
  }

  private func cell(_ asset: Asset, label: String, room: inout Int64) -> HTML {
    guard let original = asset.path else { return absent(asset, label: label) }
    let path = (try? jpegCopies[original]?.get()) ?? original
    guard RecordCache.isPicture(path) else {
      let link: HTML = #"<a href="\#(lentURLs[original] ?? Files.url(of: original))">\#(label)</a>"#
      guard case .failure(let problem) = jpegCopies[original] else { return link }
      return "\(html: link) \(html: quiet(problem.description))"
    }
    guard let size = Files.status(of: path)?.size, size <= room, let bytes = try? Files.read(path)
    else {
      return
        #"<img alt="\#(label)" loading="lazy" src="\#(lentURLs[path] ?? Files.name(of: path))">"#
    }
    room -= size
    let type = FileKind(ofCached: path).mimeType
    return #"<img alt="\#(label)" src="data:\#(type);base64,\#(base64: bytes)">"#
  }

  /// A file that is not in the cache: a link if it is on another server, or else the reason.
  private func absent(_ asset: Asset, label: String) -> HTML {
    if let link = asset.externalAddress {
      let host = quiet(localized("at {host}", ["host": link.host]))
      return #"<a rel="noreferrer" href="\#(link.text)">\#(label)</a> \#(html: host)"#
    }
    let reason =
      asset.hasExpired(at: SystemClock.wallTime)
      ? localized("expired") : localized("could not be downloaded")
    return "\(label) \(html: quiet(reason))"
  }

  private func quiet(_ text: String) -> HTML { #"<span class="quiet">\#(text)</span>"# }
}
