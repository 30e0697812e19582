import AgentAPI
import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

/// One of a record's files: its download, then its picture, text or sound, and buttons to open and save it.
@MainLoop
final class FileCard: View {
  struct Key: Hashable {
    private let address: FileAddress
    private let checksum: String?

    init(_ file: RecordContent.File) {
      address = file.address
      checksum = file.asset.checksum
    }
  }

  let widget: Widget
  private let model: InboxModel
  private let name = Widget.paragraph().styled("caption dim-label")
  private let detail = Widget.paragraph()
  private let progress = Widget(gtk_progress_bar_get_type())
  private let buttons = KeyedViews<String, Widget>(in: .row(spacing: 6))
  private let preview = KeyedViews<String, FilePreview>()

  init(model: InboxModel) {
    self.model = model
    let words = Widget.column(spacing: 2, [name, detail]).widening()
    widget = Widget.column(
      spacing: 8, [.row(spacing: 6, [words, buttons.widget]), progress, preview.widget]
    ).styled("card field")
  }

  func draw(_ file: RecordContent.File, download: RecordModel.Download?) {
    let field = ["field": file.address.field]
    let record = model.record
    name.set("tooltip-text", file.address.field).show(file.address.field.fieldLabel)
    detail.show(file.label)
    progress.shown(false)
    var offered: [(icon: String, name: String, body: @MainLoop () -> Void)] = []
    switch download {
    case .running(let bytes):
      progress.shown(true).named(file.address.field).setFraction(
        bytes, of: Int(file.asset.size ?? .max))
      offered = [
        (
          "process-stop-symbolic", localized("Cancel {field}", field),
          { record.cancelDownload(file.address) }
        )
      ]
    case .done(let path):
      let title = file.asset.fileName(inField: file.address.field, downloadedAt: path)
      let open: @MainLoop () -> Void = { [model] in
        model.attempt { try await Self.open(path, as: title) }
      }
      preview.show([path]) {
        FilePreview(path: $0, field: file.address.field, isLog: file.isLog, openOutside: open)
      }
      offered = [
        ("document-open-symbolic", localized("Open {field}", field), open),
        (
          "document-save-symbolic", localized("Save {field}", field),
          { [model] in Self.save(path, as: title, model: model) }
        ),
      ]
    case .failed, nil:
      if case .failed(let reason) = download { detail.show(reason) }
      if let link = file.asset.externalAddress {
        detail.show(
          localized(
            "{file}, on {host}",
            ["file": file.label, "host": link.host]))
        offered = [
          (
            "web-browser-symbolic", localized("Open on {host}", ["host": link.host]),
            { [model] in model.attempt { try await Toolkit.frontWindow.launch(link.text) } }
          )
        ]
      } else {
        offered = [
          (
            "folder-download-symbolic", localized("Download {field}", field),
            { record.download(file.address) }
          )
        ]
      }
    }
    buttons.show(offered.map(\.name)) { name in
      offered.filter { $0.name == name }.map { Widget.button(icon: $0.icon, name, $0.body) }[0]
    }
  }

  /// Through a link, so that the program shows the sender's name, and no copy outlives the cache.
  private static func open(_ path: String, as name: String) async throws {
    let folder = path + ".named"
    let link = folder + "/" + name
    try Files.remove(folder)
    try Files.makeDirectory(folder)
    try Files.makeLink(at: link, to: path)
    try await Toolkit.frontWindow.launch(Files.url(of: link))
  }

  private static func save(_ path: String, as name: String, model: InboxModel) {
    model.attempt {
      guard let destination = await Toolkit.frontWindow.choosePath(suggesting: name) else { return }
      try await copyFile(path, to: destination)
      model.views.onEffect(.toast(localized("Saved {file}", ["file": Files.name(of: destination)])))
    }
  }
}
