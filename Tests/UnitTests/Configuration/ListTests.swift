import CloudKitModel
import Configuration
import Harness
import Platform
import Testing
import Vocabulary

struct ConfigurationListTests {
  private static let separators = [",", ", ", " ", "  ", ";", "; ", "\t", " , "]

  @Test(arguments: separators)
  func namesThatCanHoldNoSeparatorArePartedByAny(separator: String) throws {
    let keys = [
      "ignore-fields": ["position", "lastOpened"], "desired-keys": ["a", "b"],
      "alert-localization-args": ["c", "d"],
      "fires-on": ["create", "delete"], "in-foreground": ["alert", "badge"],
    ]
    let lines = keys.map { "\($0) = \($1.joined(separator: separator))\n" }.joined()
    let subscription = try settings(account + notes + lines).subscriptions[0]
    #expect(subscription.ignoredFields == ["position", "lastOpened"])
    #expect(subscription.notificationInfo.desiredKeys == ["a", "b"])
    #expect(subscription.notificationInfo.alertLocalizationArgs == ["c", "d"])
    #expect(subscription.firesOn == [.created, .deleted])
    #expect(subscription.behaviour.inForeground == [.alert, .badge])
  }

  @Test(arguments: [
    "ignore-fields = position ; not the title", "fires-on = create ; update",
    "in-background = alert # sound",
  ])
  func whatMayBeACommentIsRefused(line: String) {
    #expect(
      complaint { try settings(account + notes + line) }.hasSuffix(
        "Comments get lines of their own."))
  }

  @Test(arguments: [
    ("a b", ["a b"]), ("a, b", ["a", "b"]), ("b a", ["b", "a"]), ("b; a", ["b", "a"]),
    ("a c", ["a c"]),
  ])
  func aSpacePartsSubscriptionsOnlyWhereItIsInNoName(list: String, expected: [String]) throws {
    let sections = ["a", "b", "a b"].map { "[subscription \($0)]\nrecord-type = T\n" }.joined()
    let action = "[action x]\ndelete = true\nsubscriptions = " + list
    #expect(try settings(account + sections + action).actions[0].subscriptions == expected)
  }

  @Test(arguments: separators, ["", "no-such-key = 1\n"])
  func anActionStaysOfferedWhenOneOfItsSubscriptionsIsRemoved(separator: String, mistake: String)
    throws
  {
    let folder = try Files.makeTemporaryDirectory(prefix: "ckbell-lists")
    let sections = ["b", "a"].map { "[subscription \($0)]\nrecord-type = T\n" }.joined() + mistake
    let action = "[action x]\ndelete = true\nsubscriptions = a\(separator)b\n"
    let path = folder + "/config.ini"
    try Files.write(Array((account + sections + action).utf8), to: path)
    try ConfigurationEditor(path: path).remove([(.subscription, "a")])
    #expect(try Settings(contentsOf: path).actions[0].subscriptions == ["a", "b"])
    try Files.remove(folder)
  }
}
