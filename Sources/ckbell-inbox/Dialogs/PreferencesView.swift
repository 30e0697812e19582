import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

/// The accounts, and the few settings of the agent that have no other place in the window.
@MainLoop
final class PreferencesView {
  private struct AccountState: Hashable {
    let name: String
    let health: SidebarEntry.Health?
    let isTopics: Bool
  }

  let window: Widget
  private let model: InboxModel
  private let accounts: Accounts
  private let rows = KeyedViews<AccountState, Widget>(in: .fieldCard())
  private let login = Widget.toggle(localized("Start at Login"))
  private var accountCount: Int?
  private let problem = Widget.paragraph().styled("error").shown(false)

  init(model: InboxModel, accounts: Accounts) {
    self.model = model
    self.accounts = accounts
    let commands = accounts.commands
    // The window says elsewhere that the file has a mistake, and no edit of it is saved then.
    let keys = (try? commands.keys(ofSection: .agent, "")) ?? [:]
    let quietHours = Widget.preferencesRow(
      adw_entry_row_get_type(), localized("Quiet Hours, Such as 22:00-07:00"))
    quietHours.set("text", verbatim: keys["quiet-hours"] ?? "").set("show-apply-button", true)
    let loginTitle = localized("Start at Login")
    let trayTitle = localized("Show an Icon in the Tray")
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
    login.on("notify::active") { [weak self, login] in
      self?.attempt { try await commands.setStartsAtLogin(login.flag("active")) }
    }
    tray.on("notify::active") { [weak self] in
      self?.attempt { try commands.set(agentKey: "tray", to: tray.flag("active") ? "" : "false") }
    }
    draw()
  }

  func draw() {
    let known = accounts.commands.isSetUp ? model.sidebar : []
    let states = known.compactMap { entry -> AccountState? in
      guard case .account(let name) = entry.place else { return nil }
      return AccountState(
        name: name, health: entry.health,
        isTopics: model.status.accounts.contains { $0.name == name && $0.environment == nil })
    }
    // An account that has just been added may have switched it on.
    if states.count != accountCount {
      Widget.drawing { login.set("active", accounts.commands.startsAtLogin) }
    }
    accountCount = states.count
    rows.show(states, make: makeRow)
  }

  private func makeRow(_ state: AccountState) -> Widget {
    let name = state.name
    let values = ["name": state.name]
    let isSignedOut = state.health == .state(.signedOut)
    let signIn = Widget.button(localized("Sign In")) { [accounts] in accounts.signIn(to: name) }
      .named(localized("Sign In to {name}", values))
    let signOut = Widget.button(localized("Sign Out")) { [weak self, accounts] in
      self?.attempt { try await accounts.signOut(of: name) }
    }
    let remove = Widget.button(icon: "user-trash-symbolic", localized("Remove {name}", values)) {
      [weak self, accounts] in
      self?.attempt { try await accounts.remove(name) }
    }
    let edit = Widget.button(
      icon: "document-edit-symbolic", localized("Edit {field}", ["field": name])
    ) { [weak self, accounts] in
      self?.attempt {
        FormView(try AccountEditForm(account: name, commands: accounts.commands)).present(
          over: Toolkit.frontWindow)
      }
    }
    let words = Widget.row(
      spacing: 12,
      [
        Widget.paragraph(name).widening(),
        Widget.line(state.health?.words ?? "").styled("dim-label"),
      ])
    // An ntfy account works without a sign-in too, so its state does not tell whether it has one.
    let buttons = [
      signIn.shown(isSignedOut || state.isTopics),
      signOut.named(localized("Sign Out of {name}", values)).shown(!isSignedOut), edit, remove,
    ]
    return Widget.column(
      spacing: 6, [words, Widget.row(spacing: 6, buttons).set("halign", GTK_ALIGN_END)]
    ).styled("field")
  }

  private func attempt(_ body: @escaping @MainLoop () async throws -> Void) {
    problem.show("")
    spawn { [problem] in
      do { try await body() } catch { problem.show(FormProblem(error).text) }
    }
  }
}
