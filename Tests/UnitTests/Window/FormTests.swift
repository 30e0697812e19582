import CloudKitModel
import Configuration
import Harness
import Platform
import Testing
import WindowModel

struct FormTests {
  private func withFile(
    _ sections: String, _ body: @escaping @MainLoop (Commands) async throws -> Void
  ) async throws {
    try await onLoop {
      let path = try Files.makeTemporaryDirectory(prefix: "ckbell-form") + "/config.ini"
      defer { try? Files.remove(Files.parent(of: path)) }
      let account =
        "[account a]\nserver = http://127.0.0.1:9\ncontainer = iCloud.a\nenvironment = development\napi-token = t\n"
      try Files.write(Array((account + sections).utf8), to: path)
      try await body(Commands(configuration: path))
    }
  }

  @Test func anEmptyFormWaitsAndMarksNothing() async throws {
    try await withFile("") { commands in
      let form = try SubscriptionForm(editing: nil, commands: commands)
      #expect(form.problem?.isMissing == true)
      #expect(AccountForm(commands: commands).problem?.isMissing == true)
    }
  }

  @Test func aSharedSubscriptionCanBecomePublic() async throws {
    try await withFile("[subscription s]\ndatabase = shared\nkind = database\n") { commands in
      let form = try SubscriptionForm(editing: "s", commands: commands)
      (form.values["database"], form.values["record-type"]) = ("public", "House")
      try await form.save()
      #expect(try commands.settings?.subscription(named: "s").source.database == .public)
    }
  }

  @Test(arguments: [
    ("predicate", "a == 1 OR b == 2"), ("quiet-hours", "at night"), ("keep", "long"), ("name", "S"),
  ])
  func aMistakeMarksItsRowWithoutNamingTheFile(key: String, value: String) async throws {
    try await withFile("[subscription s]\nrecord-type = Note\n") { commands in
      let form = try SubscriptionForm(editing: nil, commands: commands)
      (form.values["record-type"], form.values[key]) = ("House", value)
      let problem = try #require(form.problem)
      #expect(problem.key == key)
      #expect(!problem.text.contains("config.ini"))
    }
  }

  @Test func theRareKeysAreSaved() async throws {
    try await withFile("") { commands in
      let form = try SubscriptionForm(editing: nil, commands: commands)
      form.values.merge([
        "record-type": "House", "urgency": "critical", "silent": "true", "delete": "",
        "image": "photo",
      ]) { $1 }
      try await form.save()
      let keys = try commands.keys(ofSection: "subscription", "house")
      #expect(
        ["urgency", "silent", "fires-on", "image"].map { keys[$0] } == [
          "critical", "true", "create,update", "photo",
        ])
    }
  }

  @Test func anActionIsMadeFromItsLabel() async throws {
    try await withFile("[subscription s]\nrecord-type = Note\n") { commands in
      let form = ActionForm(subscription: "s", commands: commands)
      (form.values["label"], form.values["set"]) = ("Mark Fixed", "status=fixed")
      try await form.save()
      #expect(
        try commands.keys(ofSection: "action", "mark-fixed") == [
          "label": "Mark Fixed", "set": "status=fixed", "subscriptions": "s",
        ])
    }
  }
}
