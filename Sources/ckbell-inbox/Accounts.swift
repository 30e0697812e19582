import CloudKitModel
import Configuration
import Platform
import Rendering
import WindowModel

/// Adding accounts, signing in and out, and starting the agent: the steps that run `ckbell`.
@MainLoop
final class Accounts {
  private let model: InboxModel
  private let standardCommands: CommandRunner
  /// The sign-in that waits for the browser.
  private var signingIn: Task<Void, Never>?

  init(model: InboxModel, commands: CommandRunner) {
    self.model = model
    standardCommands = commands
  }

  /// For the file that the agent follows, once it has named one.
  var commands: CommandRunner {
    model.status.configuration.map(CommandRunner.init(configuration:)) ?? standardCommands
  }

  func startAgent() {
    model.agentIsStarting()
    guard commands.isSetUp else { return }
    spawn { [self] in
      do {
        try await commands.run("start")
        await model.fetchStatus()
      } catch {
        model.agentLeft(because: "\(error)")
      }
    }
  }

  func add() {
    let form = AccountForm(commands: commands) { [self] account in
      if account.startsAtLogin {
        model.attempt { [commands] in try await commands.setStartsAtLogin(true) }
      }
      startAgent()
      if account.needsSignIn { signIn(to: account.name) }
    }
    FormView(form).present(over: Toolkit.frontWindow)
  }

  func signOut(of name: String) async throws {
    guard await model.views.confirm(.signOut(of: name)) else { return }
    try await commands.run("logout", name)
  }

  func remove(_ name: String) async throws {
    guard await model.views.confirm(.remove(account: name)) else { return }
    try await commands.run("remove", name, flags: ["yes"])
    model.views.onChange()
  }

  func signIn(to name: String) {
    let earlier = signingIn
    earlier?.cancel()
    signingIn = model.attempt { [self] in
      // An earlier attempt would still hold the page's port.
      await earlier?.value
      switch try Settings(contentsOf: commands.configuration).account(named: name).service {
      case .cloudKit:
        model.views.onEffect(.toast(localized("Sign in to {name} in your browser", ["name": name])))
        try await commands.run("login", name)
      case .ntfy: try await signInToNtfy(account: name)
      }
      model.views.onEffect(.toast(localized("Signed in to {name}", ["name": name])))
    }
  }

  /// Asks until the server takes the password or the token, or the user cancels.
  private func signInToNtfy(account name: String) async throws {
    var prompt = Prompt.ntfySignIn(to: name)
    while let answer = await prompt.ask(over: Toolkit.frontWindow) {
      prompt.entryText = answer.text
      prompt.body = localized("Fill in the password or the access token.")
      guard !answer.secret.trimmed.isEmpty else { continue }
      do {
        _ = try await commands.run(
          "login", name, options: answer.text.trimmed.nonEmpty.map { ["user": $0] } ?? [:],
          secret: answer.secret)
        return
      } catch {
        prompt.body = "\(error)"
      }
    }
    throw CancellationError()
  }
}
