import AgentAPI
import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

/// The open record with its actions and its reply box, or what several selected rows have in common.
@MainLoop
final class RecordPane: View {

  let widget: Widget
  let header: PaneHeader
  /// Toasts lie over this, which keeps them off the reply box.
  let toastArea: Widget = Widget(adw_toast_overlay_get_type())

  private let model: InboxModel
  private let onContinue: @MainLoop (Drafts.Entry) -> Void
  private let title = Widget.paragraph().set("selectable", true).styled("title-2").set(
    "accessible-role", GTK_ACCESSIBLE_ROLE_HEADING)
  private let subtitle = Widget.paragraph().styled("dim-label")
  /// A label of its own keeps its direction beside text of the other.
  private let time = Widget.line().styled("dim-label")
  private let warnings = KeyedViews<String, Widget>()
  private let offers = KeyedViews<ActionOffer, Widget>(
    in: Widget.flow().named(localized("Actions")))
  private let progress = Widget(gtk_progress_bar_get_type()).set("show-text", true)
  private let stop: Widget
  private let outcomes = KeyedViews<Int, Widget>(in: .column(spacing: 6))
  private let text = Widget.paragraph(Markup(literal: "")).set("selectable", true).styled(
    "record-text")
  private let copyText: Widget
  private let changesHeading = Widget.line(localized("What Changed")).styled("heading")
  private let changes = KeyedViews<Difference, Widget>(in: .fieldCard())
  private let fields: FieldsView
  private let strays = KeyedViews<Drafts.Entry, Widget>()
  private let files = KeyedViews<FileCard.Key, FileCard>()
  private let referrers: ReferrersView

  private let reply = KeyedViews<Drafts.Key, DraftEditor>()
  private let page: Widget
  private let empty = Widget.statusPage().set("icon-name", "mail-read-symbolic").set(
    "title", localized("No Item Selected")
  ).styled("compact dim-label")
  /// What was drawn last: the open record's id, and the selected ones.
  private var subject: [String?] = []

  init(
    model: InboxModel, menu: Menu, onAddRelated: @escaping @MainLoop (Relation) -> Void,
    onContinue: @escaping @MainLoop (Drafts.Entry) -> Void
  ) {
    self.model = model
    self.onContinue = onContinue
    let buttons = [
      Command.markUnread.button(icon: "mail-unread-symbolic"),
      .menuButton(icon: "view-more-symbolic", localized("Record Menu"), menu),
    ]
    header = PaneHeader(title: .row(), end: buttons) { model.navigator.goBack(from: .record) }
    copyText = .button(localized("Copy the Whole Text")) {
      model.record.content?.wholeText.map { model.views.onEffect(.copy($0)) }
    }
    referrers = ReferrersView(model: model, onAdd: onAddRelated)
    fields = FieldsView(model: model)
    stop = .button(localized("Stop"), model.writes.stop)
    let heading = Widget.row(
      spacing: 6, [Widget.heightForWidth(title).widening(), fields.titlePencil]
    ).styled("editable")
    let byline = Widget.row(
      spacing: 12, [subtitle, time.set("ellipsize", false).set("valign", GTK_ALIGN_START)])
    page = .page([
      .column(spacing: 4, [heading, fields.titleEditor, byline]), warnings.widget, strays.widget,
      offers.widget,
      .row(spacing: 12, [progress.widening().centered(), stop]), outcomes.widget, text, copyText,
      changesHeading,
      changes.widget, fields.main, files.widget, referrers.widget, fields.details,
    ])
    toastArea.set("child", object: .column([page, empty]))
    widget = Widget.column([header.widget, toastArea, reply.widget.styled("reply")]).widening().set(
      "width-request", 300)
    text.opensLinks(with: model)
  }

  func draw() {
    let ids = model.selection.ids
    let content = model.record.content
    let hadFocus = widget.holdsFocus
    if subject != [model.record.id] + ids {
      subject = [model.record.id] + ids
      page.verticalAdjustment.scrollToTop()
    }
    header.draw(.record, among: model.navigator.panes.visible, leadsBack: model.record.isAway)
    let hasSubject = !ids.isEmpty || model.writes.batch != nil
    page.shown(hasSubject)
    empty.shown(!hasSubject)
    title.show(
      content?.title ?? model.selection.title)
    subtitle.show(content?.subtitle ?? "")
    time.show(content?.changedAt?.dateAndTime ?? "")
    warnings.show(content?.warnings ?? []) { Widget.paragraph($0).styled("notice") }
    strays.show(model.editors.strayDrafts, make: makeCard)
    drawActions()
    text.set("label", Markup(content?.text ?? RichText())).shown(content?.text != nil)
    copyText.shown(content?.wholeText != nil)
    changesHeading.shown(content?.changes.isEmpty == false)
    changes.show(content?.changes ?? []) {
      .field($0.field.fieldLabel, Widget.paragraph(Markup($0)).named($0.spoken))
    }
    fields.draw(content)
    let cards = files.show((content?.files ?? []).map(FileCard.Key.init)) { _ in
      FileCard(model: model)
    }
    for (file, card) in zip(content?.files ?? [], cards) {
      card.draw(file, download: model.record.downloads[file.address])
    }
    referrers.draw()
    if hadFocus, widget.window?.focused?.isOnScreen != true || !widget.holdsFocus { focus() }
  }

  private func drawActions() {
    let target = model.offers.target
    let buttons = offers.show(model.offers.buttons) { [model] offer in
      Widget.button(shortening: offer.label) { model.actions.choose(offer) }.styled(
        "destructive-action", offer.deletes == true
      ).flowing()
    }
    for button in buttons { button.set("sensitive", target.map(model.writes.isBusy) == false) }
    let batch = model.writes.batch
    progress.parent?.shown(batch != nil)
    stop.shown(batch?.isRunning == true).set("sensitive", !model.writes.isStopping)
    if let batch {
      let values = [
        "action": batch.label, "done": String(batch.outcomes.count), "all": String(batch.total),
      ]
      progress.set("text", localized("{action}: {done} of {all}", values)).named(batch.label)
        .setFraction(batch.outcomes.count, of: batch.total)
    }
    let all = batch?.shownOutcomes ?? []
    for (outcome, label) in zip(all, outcomes.show(Array(all.indices)) { _ in .paragraph() }) {
      label.set("label", outcome.sentence).styled("error", outcome.failure != nil)
    }
    let question = model.offers.question
    let key = question.flatMap { target?.draft(.action($0.name)) }
    let editors = reply.show(key.map { [$0] } ?? []) { [model] in
      DraftEditor(
        $0, name: question?.question ?? "", entry: .text, acceptLabel: localized("Send"),
        model: model, onAccept: model.actions.sendReply)
    }
    editors.first?.draw()
  }

  private func makeCard(_ draft: Drafts.Entry) -> Widget {
    let discard = Widget.button(localized("Discard")) { [model] in model.editors.discard(draft) }
    let copy = Widget.button(localized("Copy")) { [model] in model.views.onEffect(.copy(draft.text))
    }
    let resume = Widget.button(localized("Continue")) { [onContinue] in onContinue(draft) }
    let buttons = Widget.row(
      spacing: 6, [discard, draft.newRecord == nil ? copy : resume.styled("suggested-action")])
    let text = Widget.paragraph(draft.text.shortened(to: RecordContent.textLimit)).set(
      "selectable", true)
    return Widget.column(spacing: 6, [text, buttons.set("halign", GTK_ALIGN_END)]).styled(
      "card field")
  }

  func focus() { if title.flag("visible") { title.focus() } else { widget.window?.clearFocus() } }

  func focus(_ draft: Drafts.Key) {
    switch draft.purpose {
    case .action: reply[draft]?.focus()
    case .field(let name), .base(let name):
      fields.focusEditor(of: name, draft)
    }
  }
}

extension Widget {
  static func fieldCard() -> Widget {
    column().styled("card fields").set("overflow", GTK_OVERFLOW_HIDDEN)
  }

  static func field(_ name: String, _ value: Widget) -> Widget {
    column(spacing: 2, [paragraph(name).styled("caption dim-label"), value]).styled("field")
  }

  /// Of a label. GTK's own way would leave a failure unsaid.
  func opensLinks(with model: InboxModel) {
    receive("activate-link", stops: true) { link in
      model.attempt { try await Toolkit.frontWindow.launch(link.text) }
    }
  }

  func setFraction(_ part: Int, of whole: Int) {
    gtk_progress_bar_set_fraction(cast(), Double(part) / Double(max(whole, 1)))
  }
}
