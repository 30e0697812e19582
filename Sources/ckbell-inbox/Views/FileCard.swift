import CloudKitModel
import Platform
import WindowModel

/// One of a record's files, to open or save, with its picture if it is one.
@MainLoop
struct FileCard {
  private let layout = Layout(PackageResources.file_ui)
  private var loading: Task<Void, Never>?

  init(_ file: RecordContent.File, window: Widget, toasts: Toasts) {
    layout["name"].show(file.field)
    layout["detail"].show(file.path == nil ? "\(file.label), which is not here" : file.label)
    for (id, verb) in [("open", "Open"), ("save", "Save")] {
      layout[id].set("visible", file.path != nil)
      layout[id].setSpokenName("\(verb) \(file.field)")
    }
    guard let path = file.path else { return }
    layout["open"].on("clicked") { toasts.attempt { try await window.launch(Files.url(of: path)) } }
    layout["save"].on("clicked") {
      toasts.attempt {
        guard let destination = await window.choosePath(suggesting: file.suggestedName) else {
          return
        }
        try await copyFile(path, to: destination)
        toasts.show("Saved \(Files.name(of: destination))")
      }
    }
    guard file.isPicture else { return }
    loading = spawn { [layout] in
      do {
        let (texture, height) = try await Pictures.load(path, fitting: 1200)
        layout["picture"].set("paintable", object: texture)
        layout["picture"].set("height-request", min(height, 220))
        layout["picture"].setSpokenName("Picture: " + file.field)
        layout["picture"].set("visible", true)
      } catch {
        layout["detail"].show("\(error)")
      }
    }
  }

  var widget: Widget { layout["card"] }

  func stopLoading() { loading?.cancel() }
}
