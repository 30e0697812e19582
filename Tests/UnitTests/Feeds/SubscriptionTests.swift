import CloudKitModel
import Harness
import Inbox
import Platform
import Testing

struct SubscriptionTests {
  static func appsOwn(alert: String? = nil, type: String = "Note") -> Subscription {
    var info = NotificationInfo()
    info.alertBody = alert
    return Subscription(
      id: "app",
      trigger: .query(
        RecordQuery(recordType: type), zone: .test, firesOn: Set(ChangeReason.allCases),
        firesOnce: false),
      notificationInfo: info)
  }

  @Test func onlyWhatChangedIsWrittenAndOnlyOursIsTouched() async throws {
    try await World.run { world in
      let database = try world.app().database(.private)
      try await database.save(Self.appsOwn(type: "Other"))
      try await world.start(notes)
      try await world.start(notes + "body = local text")
      await world.check()
      let ours = try await database.subscriptions()[1].json
      #expect(world.count(of: "subscriptions/modify") == 1)
      #expect(
        ours["subscriptionID"].string == "ckbell.notes"
          && ours["notificationInfo"]["alertBody"] == .null)
      try await world.start(notes + "fires-on = create")
      #expect(try await database.subscriptions()[1].json["firesOn"] == ["create"].json)
      try await database.deleteSubscription(id: "ckbell.notes")
      await world.check()
      #expect(
        try await database.subscriptions().count == 2,
        "an app that wipes subscriptions is made good")
      try await world.start("")
      #expect(try await database.subscriptions().map(\.id) == ["app"])
    }
  }

  @Test func anEquivalentSubscriptionIsUsedAndNeverDeleted() async throws {
    try await World.run { world in
      try await world.app().database(.private).save(Self.appsOwn(alert: "From the app"))
      try await world.start(notes)
      try await world.save(.note("a"))
      #expect(try world.status.state == .connected && world.items().map(\.body) == ["From the app"])
      try await world.start("")
      #expect(world.count(of: "subscriptions/modify") == 0)
    }
  }

  @Test func anotherComputersCopyIsSharedIfEqualAndLeftAloneIfNot() async throws {
    try await World.run { world in
      let theirs = try #require(
        settings(account + notes).subscriptions[0].subscription(realType: nil))
      try await world.app().database(.private).save(theirs)
      try await world.start(notes)
      #expect(world.status.state == .connected)
      try await world.start(notes + "fires-on = create")
      #expect(world.status.state == .polling && world.status.detail.contains("another computer's"))
      #expect(world.count(of: "subscriptions/modify") == 0)
    }
  }

  @Test(arguments: [
    ("production", "none", "Run it once in development"),
    ("development", "refuse-subscriptions", "duplicate"),
  ])
  func aRefusedSubscriptionStillDeliversAndSaysWhy(
    environment: String, fault: String, reason: String
  ) async throws {
    try await World.run { world in
      try world.cloud.inject(fault)
      try await world.start(account.replacing("development", with: environment) + publicNotes)
      let app = try world.app(in: #require(ContainerEnvironment(rawValue: environment)))
      _ = try await app.database(.public).modify([.init(.create, .note("a"))])
      await world.clock.advance(by: .seconds(60))
      #expect(
        try world.status.state == .polling && world.status.detail.contains(reason)
          && world.events() == ["created a"])
    }
  }

  @Test func unregisteredItSavesNothingAndTakesTheAppsPushesAsHints() async throws {
    try await World.run { world in
      try await world.app().database(.private).save(Subscription(id: "app", trigger: .database))
      try await world.start(notes + "register = false")
      try await world.save(.note("a"))
      #expect(try world.events() == ["created a"] && world.count(of: "subscriptions/modify") == 0)
    }
  }

  @Test(arguments: [("", ["app: Hello"]), ("other-subscriptions = ignore", [])])
  func theAppsAlertsAreMirroredOnce(keys: String, expected: [String]) async throws {
    try await World.run { world in
      try await world.app().database(.private).save(Self.appsOwn(alert: "Hello"))
      try await world.start(keys)
      try world.cloud.inject("duplicate-pushes")
      try await world.save(.note("a"))
      #expect(try world.items().map { "\($0.subscription): \($0.body)" } == expected)
    }
  }

  @Test func aDeletionWithdrawsAMirroredAlertToo() async throws {
    try await World.run { world in
      try await world.app().database(.private).save(Self.appsOwn(alert: "Hello"))
      try await world.start(notes + "fires-on = update")
      try await world.save(.note("a"))
      try world.cloud.inject("drop-pushes")
      #expect(try world.inbox.history.unreadCount() == 1)
      try await world.delete("a")
      await world.check()
      #expect(try world.inbox.history.unreadCount() == 0)
    }
  }

  @Test(arguments: [notes, publicNotes, "[subscription z]\nkind = zone\nzone = Zone"])
  func aSubscriptionThatIsListedWithoutItsZoneStaysOurs(section: String) async throws {
    try await World.run { world in
      try world.cloud.inject("omit-zones")
      try await world.start(section)
      await world.check()
      #expect(world.status.state == .connected && world.count(of: "subscriptions/modify") == 1)
      try await world.start("")
      try world.cloud.inject("none")
      for scope in [DatabaseScope.private, .public] {
        #expect(try await world.app().database(scope).subscriptions().isEmpty)
      }
    }
  }
}
