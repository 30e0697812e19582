import CloudKitModel
import Platform
import WindowModel

/// The widgets that the list recycles for its rows, and their thumbnails.
@MainLoop
final class RowViews {
  private struct View {
    let layout: Layout
    /// GTK's list item, which knows its position in the list.
    let item: Widget
    /// Of the row that it shows; `nil` while it waits to be reused.
    var id: String?
  }

  private enum Thumbnail {
    case absent
    case texture(Widget)

    var texture: Widget? { if case .texture(let texture) = self { texture } else { nil } }
  }

  private static let thumbnailLimit = 250

  var rowAt: @MainLoop (Int) -> ItemRow? = { _ in nil }
  var onClick: @MainLoop () -> Void = {}

  private let agent: AgentConnection
  /// By the identity of GTK's list item.
  private var views: [Int: View] = [:]
  /// By item id, for the items that have been asked about.
  private var thumbnails: [String: Thumbnail] = [:]
  private let thumbnailWanted = Alarm()

  init(factory: Widget, agent: AgentConnection) {
    self.agent = agent
    factory.receive("setup") { [self] in $0.object.map(setUp) }
    factory.receive("bind") { [self] in $0.object.map { draw($0.identity) } }
    factory.receive("unbind") { [self] in $0.object.map { views[$0.identity]?.id = nil } }
    factory.receive("teardown") { [self] in $0.object.map { views[$0.identity] = nil } }
    spawn { [self] in await fetchThumbnails() }
  }

  func redraw() {
    for (identity, view) in views where view.id != nil { draw(identity) }
  }

  func focus(_ id: String) { views.values.first { $0.id == id }?.layout["row"].parent?.focus() }

  private func setUp(_ item: Widget) {
    let layout = Layout(PackageResources.row_ui)
    item.set("child", object: layout["row"])
    layout["click"].on("released") { [self] in onClick() }
    views[item.identity] = View(layout: layout, item: item)
  }

  private func draw(_ identity: Int) {
    guard let view = views[identity], let row = rowAt(view.item.number("position")) else { return }
    let layout = view.layout
    views[identity]?.id = row.id
    layout["row"].setStyle("unread", row.isUnread)
    layout["row"].parent?.setSpokenName(row.spokenName)
    layout["title"].setStyle("heading", row.isUnread)
    layout["title"].set("label", row.title)
    layout["text"].show(row.text)
    layout["time"].set("label", row.time(at: SystemClock.wallTime))
    let thumbnail = thumbnails[row.id]?.texture
    layout["thumbnail"].set("paintable", object: thumbnail)
    layout["thumbnail"].set("visible", thumbnail != nil)
    if thumbnails[row.id] == nil { thumbnailWanted.ring() }
  }

  // MARK: Thumbnails

  /// Fetches one at a time, for as long as the window lives.
  private func fetchThumbnails() async {
    while true {
      guard let id = nextRowWithoutThumbnail() else {
        await thumbnailWanted.wait()
        // Lets GTK finish its layout, which decides the rows that are on the screen.
        await SystemClock().sleep(for: .milliseconds(50))
        continue
      }
      if thumbnails.count > Self.thumbnailLimit {
        let inUse = Set(views.values.compactMap(\.id))
        thumbnails = thumbnails.filter { inUse.contains($0.key) }
      }
      let texture = await loadThumbnail(of: id)
      thumbnails[id] = texture.map(Thumbnail.texture) ?? .absent
      guard texture != nil else { continue }
      for (identity, view) in views where view.id == id { draw(identity) }
    }
  }

  /// The rows on the screen come first.
  private func nextRowWithoutThumbnail() -> String? {
    let waiting = views.values.filter { view in
      guard let id = view.id else { return false }
      return thumbnails[id] == nil
    }
    return (waiting.first { $0.layout["row"].isOnScreen } ?? waiting.first)?.id
  }

  private func loadThumbnail(of id: String) async -> Widget? {
    do {
      guard let path = try await agent.call("Picture", .string(id)).string?.nonEmpty else {
        return nil
      }
      return try await Pictures.loadSquare(path, side: 80)
    } catch {
      // The row does without. The record pane says why a picture cannot be shown.
      return nil
    }
  }
}
