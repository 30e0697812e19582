import CAdwaita
import CloudKitModel
import Platform
import WindowModel

/// The accounts, and the few settings of the agent that have no other place in the window.
@MainLoop
final class PreferencesView {
  let window: Widget
  private let model: InboxModel
  private let accounts: Accounts
  private let rows = KeyedViews<[String], Widget>(in: .fieldCard())
  private let problem = Widget.paragraph().styled("error").shown(false)

  init(model: InboxModel, accounts: Accounts) {
    (self.model, self.accounts) = (model, accounts)
    let commands = accounts.commands
    let keys = (try? commands.keys(ofSection: "agent", "")) ?? [:]
    let quietHours = Widget.preferencesRow(
      adw_entry_row_get_type(), localized("Quiet Hours, Such as 22:00-07:00"))
    quietHours.set("text", verbatim: keys["quiet-hours"] ?? "").set("show-apply-button", true)
    let (loginTitle, trayTitle) = (
      localized("Start at Login"), localized("Show an Icon in the Tray")
    )
    let login = Widget.toggle(loginTitle).set("active", commands.startsAtLogin)
    let tray = Widget.toggle(trayTitle).set("active", commands.settings?.agent.showsTray ?? true)
    let general = Widget.boxedList([
      quietHours, .switchRow(loginTitle, login), .switchRow(trayTitle, tray),
    ])
    let heading = { (text: String) in Widget.line(text).styled("heading") }
    let add = Widget.button(Command.addAccount.title) { accounts.add() }.set(
      "halign", GTK_ALIGN_START)
    window = .dialog(
      Command.preferences.title,
      .page([
        heading(localized("Accounts")), rows.widget, add, heading(localized("General")), general,
        problem,
      ]))
    quietHours.on("apply") { [weak self] in
      self?.attempt { try commands.set(agentKey: "quiet-hours", to: quietHours.text().trimmed) }
    }
    login.on("notify::active") { [weak self] in
      self?.attempt { try await commands.setStartsAtLogin(login.flag("active")) }
    }
    tray.on("notify::active") { [weak self] in
      self?.attempt { try commands.set(agentKey: "tray", to: tray.flag("active") ? "" : "false") }
    }
    draw()
  }

  func draw() {
    let entries = model.sidebar.filter { if case .account = $0.place { true } else { false } }
    rows.show(entries.map { [$0.place.title, $0.tooltip] }) { [self] key in
      let (name, values) = (key[0], ["name": key[0]])
      let isSignedOut = entries.first { $0.place.title == name }?.health == .state(.signedOut)
      let session =
        isSignedOut
        ? Widget.button(localized("Sign In")) { [accounts] in accounts.signIn(to: name) }.named(
          localized("Sign In to {name}", values))
        : Widget.button(localized("Sign Out")) { [weak self, accounts] in
          self?.attempt { try await accounts.signOut(of: name) }
        }.named(localized("Sign Out of {name}", values))
      let remove = Widget.button(icon: "user-trash-symbolic", localized("Remove {name}", values)) {
        [weak self, accounts] in
        self?.attempt { try await accounts.remove(name) }
      }
      let words = Widget.column(
        spacing: 2, [.paragraph(name), Widget.paragraph(key[1]).styled("caption dim-label")]
      ).widening()
      return Widget.row(spacing: 6, [words, session.centered(), remove]).styled("field")
    }
  }

  private func attempt(_ body: @escaping @MainLoop () async throws -> Void) {
    problem.show("")
    spawn { [problem] in
      do { try await body() } catch { problem.show(FormProblem(error).text) }
    }
  }
}
