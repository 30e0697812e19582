import AgentAPI
import CloudKitModel
import Diagnostics
import Harness
import Platform
import Testing
import Vocabulary

/// A client ignores the keys and values that only a newer agent has.
struct NewerAgentTests {
  struct Answering: AgentLink {
    let text: String

    func reply(to request: AgentRequest) throws -> AgentReply {
      AgentReply(try json(text), cursor: "1")
    }
  }

  @Test func aStatusKeepsWhatIsKnown() async throws {
    let status = try await onLoop {
      try await Answering(
        text: """
          {"unread":3,"appState":"new","new":[1],"accounts":[{"name":"a","state":"new","cause":"new",
          "subscriptions":[{"name":"s","state":"connected","route":"new","progress":{"work":"new"}}]}]}
          """
      ).status()
    }
    #expect(status.unread == 3)
    #expect(status.accounts.map(\.state) == [.unknown])
    #expect(status.subscriptions == [SubscriptionStatus(name: "s", .connected)])
  }

  @Test func anItemThatIsClosedInANewWayCountsAsRead() throws {
    let item = ItemReport(
      json: try json(
        #"{"id":"1","title":"t","read":true,"closed":"new","urgency":"new","reason":"new","new":{}}"#
      ))
    var expected = ItemReport(id: "1", title: "t")
    expected.state = .read
    #expect(item == expected)
  }

  @Test func eventsOfANewKindAreLeftOut() async throws {
    let events = [
      #""kind":"new""#, #""kind":"decision","outcome":"new""#, #""kind":"state","text":"known""#,
    ]
    .map { #"{"time":"2030-01-01T00:00:00.123Z",\#($0)}"# }.joined(separator: ",")
    let page = try await onLoop { try await Answering(text: "[\(events)]").log(LogQuery()) }
    #expect(page.events.map(\.text) == ["known"])
  }
}
