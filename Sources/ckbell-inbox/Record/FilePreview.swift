import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

/// What a file holds: a picture that opens large, the start of a text, or a sound to play.
@MainLoop
final class FilePreview: View {
  let widget: Widget = .column(spacing: 6)
  private let path: String
  private let field: String
  private var document: Widget?
  private var loading: Task<Void, Never>?

  init(path: String, field: String, isLog: Bool, openOutside: @escaping @MainLoop () -> Void) {
    self.path = path
    self.field = field
    switch RecordContent.File.kind(at: path) {
    case .picture: loadPicture()
    case .text: showText(fromEnd: isLog)
    case .audio:
      widget.append(
        .button(icon: "media-playback-start-symbolic", localized("Play {field}", ["field": field]))
        { [weak self] in self?.play(orElse: openOutside) })
    case .other: widget.shown(false)
    }
  }

  deinit { loading?.cancel() }

  private func loadPicture() {
    loading = spawn { [weak self, path, field] in
      do {
        let (texture, height) = try await Pictures.load(path, fitting: 720, height: 320)
        let picture = Widget(gtk_picture_get_type()).set("paintable", object: texture).set(
          "height-request", min(height, 320)
        ).set("content-fit", GTK_CONTENT_FIT_SCALE_DOWN)
        let name = localized("Picture: {field}", ["field": field])
        let button = Widget(gtk_button_get_type()).set("child", object: picture.named(name)).named(
          name
        ).styled("flat picture")
        self?.widget.append(
          button.on("clicked") { spawn { await Self.enlarge(path, title: field) } })
      } catch {
        let isRefusedPhoto = path.hasSuffix(".heic") && error as? Pictures.Refusal == .undecodable
        self?.widget.append(
          Widget.paragraph(isRefusedPhoto ? "\(HEICProblem(refusedFileAt: path))" : "\(error)")
            .styled("dim-label"))
      }
    }
  }

  private static func enlarge(_ path: String, title: String) async {
    guard let (texture, _) = try? await Pictures.load(path, fitting: 4096) else { return }
    let picture = Widget(gtk_picture_get_type()).set("paintable", object: texture).named(title)
    let zoom = Widget(gtk_toggle_button_get_type()).set("icon-name", "zoom-original-symbolic")
    zoom.named(localized("Actual Size")).set("tooltip-text", localized("Actual Size"))
    zoom.on("toggled") { picture.set("can-shrink", !picture.flag("can-shrink")) }
    let scroller = Widget.scroller(picture).set("hscrollbar-policy", GTK_POLICY_AUTOMATIC).set(
      "vexpand", true)
    let window = Widget.dialog(title, header: .header(start: [zoom]), scroller).set(
      "default-width", 1000
    ).set("default-height", 760)
    window.present(over: Toolkit.frontWindow)
  }

  private func showText(fromEnd: Bool) {
    let limit = RecordContent.textLimit
    let bytes =
      (try? fromEnd
        ? Files.read(lastBytes: limit + 1, of: path) : Files.read(path, atMost: limit + 1)) ?? []
    let text = Widget.document(
      String(decoding: fromEnd ? bytes.suffix(limit) : bytes.prefix(limit), as: UTF8.self)
        .withoutTerminalCodes, name: field)
    widget.append(
      text.set("max-content-height", 300).set("min-content-height", 60).set(
        "propagate-natural-height", true))
    if fromEnd {
      text.verticalAdjustment.receive("changed") { [weak text] _ in
        MainLoop.post { text?.verticalAdjustment.scrollToEnd() }
      }
      document = text
    }
    if bytes.count > limit {
      widget.append(
        Widget.paragraph(
          fromEnd
            ? localized("This is only the file’s end.")
            : localized("This is only the file’s start.")
        ).styled("dim-label"))
    }
  }

  private func play(orElse openOutside: () -> Void) {
    MediaModule.load()
    let stream = Widget(taking: gtk_media_file_new_for_filename(path))
    guard gtk_media_stream_get_error(stream.cast()) == nil else { return openOutside() }
    widget.children.first?.shown(false)
    let problem = Widget.paragraph(localized("This sound cannot be played here.")).styled(
      "dim-label"
    ).shown(false)
    stream.on("notify::error") { problem.shown(true) }
    widget.append(
      Widget(gtk_media_controls_get_type()).set("media-stream", object: stream).named(field))
    widget.append(problem)
    widget.receive("unmap") { _ in stream.set("playing", false) }
    stream.set("playing", true)
  }
}

extension Widget {
  /// Text to read and copy, in a fixed-width font.
  static func document(_ buffer: Widget, name: String) -> Widget {
    let view = Widget(gtk_text_view_get_type()).set("buffer", object: buffer).set("editable", false)
      .set("monospace", true)
    return scroller(
      view.wrapping(buffer.text()).set("accepts-tab", false).styled("document").named(
        name))
  }

  static func document(_ text: String, name: String) -> Widget {
    document(Widget(gtk_text_buffer_get_type()).set("text", text), name: name)
  }
}
