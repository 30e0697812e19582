import Configuration
import Platform
import Rendering

/// What the launcher opens while there is no configuration.
@MainLoop
package enum SetUpPage {
  package static func open(_ locations: Locations, activationToken: String?) async throws {
    let title = localized("Set up ckbell")
    let footer = localized(
      "The settings go to {path}. “{command}” has the rest.",
      ["path": locations.configuration, "command": "man ckbell"])
    let page = HTML.page(
      title: title, language: localizedLanguage,
      """
      <p class="quiet">ckbell</p><h1>\(title)</h1>
      <p>\(localized("ckbell follows nothing yet. Run these commands in a terminal."))</p>
      <h2>\(localized("For a CloudKit container"))</h2>
      <p class="card text"><code>ckbell init
      ckbell subscribe feedback --database public --record-type Feedback
      ckbell start</code></p>
      <h2>\(localized("For an ntfy topic"))</h2>
      <p class="card text"><code>ckbell init --type ntfy
      ckbell subscribe backups --topic backups
      ckbell start</code></p>
      <h2>\(localized("To see it work first"))</h2>
      <p class="card text"><code>ckbell demo</code></p>
      <footer>\(footer)</footer>
      """)
    let path = locations.cache + "/set-up.html"
    try Files.write(Array(page.markup.utf8), to: path)
    try await Applications.open(
      Files.url(of: path), environment: HandlerInput.environment(activationToken: activationToken))
  }
}
