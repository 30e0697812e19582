import CloudKitModel
import Platform
import WindowModel

/// Adds an account, by `ckbell init`.
@MainLoop
final class AccountForm {
  private let form = Form(PackageResources.account_ui)

  private var isCloudKit: Bool { form["type"].selected == 0 }

  init(
    commands: Commands, over parent: Widget,
    onAdded: @escaping @MainLoop (_ name: String, _ isCloudKit: Bool) -> Void
  ) {
    form["type"].on("notify::selected") { [weak self] in self?.showService() }
    form["accept"].on("clicked") { [weak self] in
      guard let self else { return }
      form.submit { [self] in onAdded(try await add(with: commands), isCloudKit) }
    }
    showService()
    form["window"].present(over: parent)
    form["container"].focus()
  }

  private func showService() {
    form["cloudKit"].set("visible", isCloudKit)
    form["serverGroup"].set(
      "description",
      isCloudKit ? "Leave the server empty for Apple’s." : "Such as https://ntfy.example.org.")
  }

  /// Returns the account's name.
  private func add(with commands: Commands) async throws -> String {
    let (container, token) = (form["container"].text().trimmed, form["token"].text().trimmed)
    var options = ["type": isCloudKit ? "cloudkit" : "ntfy"]
    options["server"] = form["server"].text().trimmed.nonEmpty
    if isCloudKit {
      guard !container.isEmpty, !token.isEmpty else {
        throw PlatformError("Fill in the container and the API token.")
      }
      options["container"] = container
      options["environment"] =
        form["environment"].selected == 0 ? "development" : "production"
      // The token itself goes to standard input.
      options["api-token"] = "-"
    } else if options["server"] == nil {
      throw PlatformError("Fill in the server.")
    }
    let appName = container.split(separator: ".").last?.lowercased() ?? "app"
    let stem = isCloudKit ? appName : "ntfy"
    let name = unusedName(stem, among: commands.settings?.accounts.map(\.name) ?? [])
    try await commands.run(
      "init", name, flags: form["install"].flag("active") ? ["install"] : [], options: options,
      secret: isCloudKit ? token + "\n" : "")
    return name
  }
}
