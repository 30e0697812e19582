import CloudKitModel
import Platform

extension Sandbox {
  /// Puts back what release 0.3.0 stored, with its drafts and its server, and signs in.
  ///
  /// The note `read` is read. `unread` has a draft of a reply and of its title. `queued` and `written` wait
  /// for `on-change`, and the agent was killed while it wrote the title `doubted` to the second.
  package func restoreFormatThree() async throws {
    let fixtures = repository + "/Tests/Fixtures/format-3"
    let store = state + "/inbox.sqlite"
    try Database(path: store).execute(script: text(at: fixtures + "/inbox.sql"))
    try Database(path: root + "/server/server.sqlite").execute(
      script: text(at: fixtures + "/server.sql"))
    try await execute(["cp", "-R", fixtures + "/drafts", state])
    try await serve()
    try Database(path: store).run(
      "UPDATE profiles SET identity = replace(identity, 'http://127.0.0.1:18470', \(try address().origin))"
    )
    try Database(path: store).run("DELETE FROM notes WHERE name = 'device token'")
    // The write is as old as it would be at a prompt restart.
    try Database(path: store).run("UPDATE writes SET started = \(SystemClock().now)")
    try configure(
      agent: "secrets = file\nkeep = 9999d",
      notes + """
        on-change = \(try recorder())
        [action reply]
        subscriptions = notes
        label = Reply
        ask = Your reply
        set = reply={@input}
        """)
    try await signIn()
  }
}
