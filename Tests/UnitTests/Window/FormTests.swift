import CloudKitModel
import Configuration
import Harness
import Platform
import Testing
import WindowModel

struct FormTests {
  private func withFile(
    _ sections: String, _ body: @escaping @MainLoop (CommandRunner) async throws -> Void
  ) async throws {
    try await onLoop {
      let path = try Files.makeTemporaryDirectory(prefix: "ckbell-form") + "/config.ini"
      defer { try? Files.remove(Files.parent(of: path)) }
      let account =
        "[account a]\nserver = http://127.0.0.1:9\ncontainer = iCloud.a\nenvironment = development\napi-token = t\n"
      try Files.write(Array((account + sections).utf8), to: path)
      try await body(CommandRunner(configuration: path))
    }
  }

  @Test func anEmptyFormWaitsAndMarksNothing() async throws {
    try await withFile("") { commands in
      let form = try SubscriptionForm(editing: nil, commands: commands, onSaved: { _ in })
      #expect(form.problem?.isMissing == true)
      #expect(AccountForm(commands: commands, onAdded: { _ in }).problem?.isMissing == true)
    }
  }

  @Test func aMistakeInTheFileGetsTheWordsThatTheAgentHasForIt() async throws {
    try await withFile("[subscription s]\nrecord-type = Note\n") { commands in
      let form = ActionForm(subscription: "s", commands: commands)
      form.values["effect"] = "set"
      form.values["label"] = "Done"
      form.values["set"] = "status=done"
      try Files.write(
        Files.read(commands.configuration) + Array("urgency = hihg\n".utf8),
        to: commands.configuration)
      #expect(form.problem?.text == complaint { try Settings(contentsOf: commands.configuration) })
    }
  }

  @Test func aSharedSubscriptionCanBecomePublic() async throws {
    try await withFile("[subscription s]\ndatabase = shared\nkind = database\n") { commands in
      let form = try SubscriptionForm(editing: "s", commands: commands, onSaved: { _ in })
      form.values["database"] = "public"
      form.values["record-type"] = "House"
      try await form.save()
      #expect(try commands.settings?.subscription(named: "s").source.database == .public)
    }
  }

  @Test(arguments: [
    ("predicate", "a == 1 OR"), ("quiet-hours", "at night"), ("keep", "long"), ("name", "S"),
  ])
  func aMistakeMarksItsRowWithoutNamingTheFile(key: String, value: String) async throws {
    try await withFile("[subscription s]\nrecord-type = Note\n") { commands in
      let form = try SubscriptionForm(editing: nil, commands: commands, onSaved: { _ in })
      (form.values["record-type"], form.values[key]) = ("House", value)
      let problem = try #require(form.problem)
      #expect(problem.key == key)
      #expect(!problem.text.contains("config.ini"))
    }
  }

  @Test func theRareKeysAreSaved() async throws {
    try await withFile("") { commands in
      let form = try SubscriptionForm(editing: nil, commands: commands, onSaved: { _ in })
      form.values.merge([
        "record-type": "House", "urgency": "critical", "silent": "true", "delete": "",
        "image": "photo",
      ]) { $1 }
      try await form.save()
      let keys = try commands.keys(ofSection: .subscription, "house")
      #expect(
        ["urgency", "silent", "fires-on", "image"].map { keys[$0] } == [
          "critical", "true", "create,update", "photo",
        ])
    }
  }

  @Test(arguments: [
    ("stauts=done", "There is no field stauts. Did you mean status?"), ("stauts:string=done", nil),
    ("owner=me", nil), ("stars=many", "stars: This field holds a whole number, such as 12."),
    ("stars=2.5", nil), ("stars=", nil), ("stars={votes}", nil),
    ("due=soon", "due: This field holds a date, such as 2030-01-02 07:00."),
    ("due=2030-01-02", nil),
    ("due={@now}", nil),
  ])
  func anActionThatEachWriteWouldRefuseIsRefused(set: String, problem: String?) async throws {
    try await withFile("[subscription s]\nrecord-type = Note\n") { commands in
      let form = ActionForm(subscription: "s", commands: commands)
      form.knownFields = ["status": "STRING", "stars": "INT64", "due": "TIMESTAMP"].compactMap {
        SchemaField(line: ["field": $0.key, "type": $0.value])
      }
      form.values["effect"] = "set"
      form.values["set"] = set
      #expect(form.problem?.text == problem)
    }
  }

  @Test func anActionIsMadeFromItsLabel() async throws {
    try await withFile("[subscription s]\nrecord-type = Note\n") { commands in
      let form = ActionForm(subscription: "s", commands: commands)
      form.values["effect"] = "set"
      form.values["label"] = "Mark Fixed"
      form.values["set"] = "status=fixed"
      try await form.save()
      #expect(
        try commands.keys(ofSection: .action, "mark-fixed") == [
          "label": "Mark Fixed", "set": "status=fixed", "subscriptions": "s",
        ])
    }
  }
}
