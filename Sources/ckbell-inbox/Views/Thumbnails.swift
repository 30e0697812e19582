import Platform

/// The rows' pictures, fetched one at a time for as long as the window lives.
@MainLoop
final class Thumbnails {
  private static let limit = 250

  /// The ids of the rows that have widgets, those on the screen first.
  var wanted: @MainLoop () -> [String] = { [] }
  var onLoad: @MainLoop (String) -> Void = { _ in }

  /// By id, for the rows that have been asked about.
  private var textures: [String: Widget?] = [:]
  private let need = Wakeup()

  /// - Parameter fetch: Gives the path of a row's picture.
  init(fetch: @escaping @MainLoop (String) async throws -> String?) {
    spawn { [self] in
      while true {
        await need.wait()
        // Lets GTK finish its layout, and a held key come to rest.
        await SystemClock().sleep(for: .milliseconds(50))
        while let id = wanted().first(where: { textures[$0] == nil }) {
          await load(id, with: fetch)
        }
      }
    }
  }

  /// `nil` until it has come.
  subscript(id: String) -> Widget? {
    if textures[id] == nil { need.ring() }
    return textures[id] ?? nil
  }

  private func load(_ id: String, with fetch: (String) async throws -> String?) async {
    if textures.count > Self.limit, case let inUse = Set(wanted()) {
      textures = textures.filter { inUse.contains($0.key) }
    }
    textures[id] = .some(nil)
    // The row does without. The record's pane says why a picture cannot be shown.
    guard let path = try? await fetch(id),
      let texture = try? await Pictures.loadSquare(path, side: 80)
    else { return }
    textures[id] = texture
    onLoad(id)
  }
}
