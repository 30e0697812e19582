import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

/// A form's dialog. It stays open until the form is saved, and closing it stops whatever it has started.
@MainLoop
final class FormView {
  /// Called once the typing has paused.
  var onEdit: @MainLoop () async -> Void = {}
  /// Called at each change.
  var onDraw: @MainLoop () -> Void = {}

  let window: Widget
  private let form: any Form
  private let page: Widget
  private let accept: Widget
  private let cancel = Widget(gtk_button_get_type()).set("label", localized("Cancel")).set(
    "action-name", "window.close")
  private let spinner = Widget(gtk_spinner_get_type()).set("spinning", true).shown(false)
  /// For a problem that belongs to no row.
  private let remark = Widget.paragraph().styled("error").shown(false)
  private let advanced = Widget(gtk_expander_get_type()).set("label", localized("Advanced")).named(
    localized("Advanced"))
  private var rows: [FormRowView] = []
  private var following: Task<Void, Never>?
  private var saving: Task<Void, Never>?

  /// - Parameter extras: Go between the common rows and the rare ones.
  init(_ form: any Form, extras: [Widget] = []) {
    self.form = form
    accept = Widget(gtk_button_get_type()).set("label", form.acceptLabel).styled("suggested-action")
    rows = form.rows.map(FormRowView.init)
    let list = { [rows] (isAdvanced: Bool) in
      Widget.boxedList(
        rows.filter { $0.row.isAdvanced == isAdvanced }.flatMap { [$0.widget, $0.messageRow] })
    }
    advanced.set("child", object: list(true).set("margin-top", 6)).shown(
      rows.contains(where: \.row.isAdvanced))
    let title = Widget.paragraph(form.title).set("justify", GTK_JUSTIFY_CENTER).styled("title")
    title.set("wrap-mode", PANGO_WRAP_WORD).set("natural-wrap-mode", GTK_NATURAL_WRAP_NONE)
    let header = Widget.header(start: [cancel], title: title, end: [spinner, accept]).set(
      "show-start-title-buttons", false
    ).set("show-end-title-buttons", false)
    page = .page([remark, list(false)] + extras + [advanced])
    window = .dialog(form.title, header: header, page)
    for view in rows {
      view.onChange = { [weak self] in self?.set(view.row.key, to: $0) }
      view.onSubmit = { [weak self] in self?.submit() }
    }
    accept.on("clicked") { [weak self] in self?.submit() }
    window.onKey("<Control>Return", isFirst: true) { [weak self] in self?.submit() }
    window.receive("close-request", stops: true) { [weak self] _ in
      self?.form.abandon()
      self?.window.destroy()
    }
  }

  func present(over parent: Widget) {
    // The window's handler is what keeps this view, until it is closed.
    var kept: FormView? = self
    window.receive("unrealize") { _ in
      for task in [kept?.following, kept?.saving] { task?.cancel() }
      for view in kept?.rows ?? [] { view.onChange = { _ in } }
      kept = nil
    }
    edited()
    window.present(over: parent)
    let typed = rows.filter {
      $0.row.control != .toggle && !$0.row.isAdvanced && form.isShown($0.row.key)
    }
    (typed.first { form[$0.row.key].isEmpty } ?? typed.last(where: \.takesText))?.focus()
  }

  func set(_ key: String, to value: String) {
    form.values[key] = value
    edited()
  }

  func value(of key: String) -> String { form.values[key] ?? "" }

  func suggest(_ values: [String], for key: String) {
    rows.first { $0.row.key == key }?.suggest(values)
  }

  private func edited() {
    let problem = form.problem
    Widget.drawing {
      for view in rows {
        view.draw(form.values[view.row.key] ?? "", isShown: form.isShown(view.row.key))
      }
    }
    onDraw()
    accept.set("sensitive", problem == nil && saving == nil)
    if problem == nil { show(nil) }
    following?.cancel()
    following = spawn { [self] in
      await SystemClock().sleep(for: .milliseconds(300))
      guard !Task.isCancelled else { return }
      show(problem)
      await onEdit()
    }
  }

  /// Returns the row that it has marked.
  @discardableResult
  private func show(_ problem: FormProblem?) -> FormRowView? {
    let text = problem?.isMissing == false ? problem?.text ?? "" : ""
    let marked = rows.first { $0.row.key == problem?.key && form.isShown($0.row.key) }
    for view in rows { view.mark(view === marked ? text : "") }
    remark.show(marked == nil ? text : "")
    if marked?.row.isAdvanced == true, !text.isEmpty { advanced.set("expanded", true) }
    return marked
  }

  private func submit() {
    guard saving == nil else { return }
    if let problem = form.problem { return show(problem)?.widget.focus() ?? () }
    following?.cancel()
    draw(isSaving: true)
    saving = spawn { [self] in
      do {
        try await form.save()
        window.destroy()
      } catch {
        guard !Task.isCancelled else { return }
        saving = nil
        draw(isSaving: false)
        (show(FormProblem(error))?.widget ?? remark.set("selectable", true)).focus()
      }
    }
  }

  /// What was typed meanwhile would close with the dialog.
  private func draw(isSaving: Bool) {
    // An entry that is turned off while it has the keyboard is never told that it lost it.
    if isSaving { window.clearFocus() }
    for control in [page, accept] { control.set("sensitive", !isSaving) }
    spinner.shown(isSaving)
  }
}
