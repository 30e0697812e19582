import CloudKitModel
import Platform
import WindowModel

/// The widgets that the list recycles for its rows, and their thumbnails.
@MainLoop
final class RowViews {
  private struct View {
    let layout: Layout
    var position: @MainLoop () -> Int
    var id: String?
  }

  private static let thumbnailLimit = 250

  var rowAt: @MainLoop (Int) -> ItemRow? = { _ in nil }
  var onClick: @MainLoop () -> Void = {}

  private let agent: AgentConnection
  /// By the identity of GTK's list item.
  private var views: [Int: View] = [:]
  /// By item id; `nil` for one that has no picture.
  private var thumbnails: [String: Widget?] = [:]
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
    views[item.identity] = View(layout: layout, position: { item.number("position") })
  }

  private func draw(_ identity: Int) {
    guard let view = views[identity], let row = rowAt(view.position()) else { return }
    let layout = view.layout
    views[identity]?.id = row.id
    layout["row"].setStyle("unread", row.isUnread)
    layout["row"].parent?.setSpokenName(row.spokenName)
    layout["title"].setStyle("heading", row.isUnread)
    layout["title"].set("label", row.title)
    layout["text"].show(row.text)
    layout["time"].set("label", row.time(at: SystemClock.wallTime))
    let thumbnail = thumbnails[row.id] ?? nil
    layout["thumbnail"].set("paintable", object: thumbnail)
    layout["thumbnail"].set("visible", thumbnail != nil)
    if thumbnails[row.id] == nil { thumbnailWanted.ring() }
  }

  /// One at a time, for the rows that are on the screen first.
  private func fetchThumbnails() async {
    while true {
      let lacking = views.filter { $1.id.map { thumbnails[$0] == nil } ?? false }
      guard
        let (identity, view) = lacking.first(where: { $1.layout["row"].isOnScreen })
          ?? lacking.first,
        let id = view.id
      else {
        await thumbnailWanted.wait()
        await SystemClock().sleep(for: .milliseconds(50))
        continue
      }
      if thumbnails.count > Self.thumbnailLimit {
        let shown = Set(views.values.compactMap(\.id))
        thumbnails = thumbnails.filter { shown.contains($0.key) }
      }
      // A row does without a picture that cannot be had. The record pane says why.
      var texture: Widget?
      if let path = try? await agent.call("Picture", .string(id)).string?.nonEmpty {
        texture = try? await Pictures.loadSquare(path, side: 80)
      }
      thumbnails[id] = .some(texture)
      if texture != nil, views[identity]?.id != nil { draw(identity) }
    }
  }
}
