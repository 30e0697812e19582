import CloudKitModel
import Harness
import Platform
import Testing

/// These leave screenshots under `.build/screenshots`.
struct AppearanceTests {
  private let feedback = """
    [subscription feedback]
    zone = Zone
    record-type = Feedback
    title = Rated {stars} of 5
    body = {text}
    [subscription houses]
    zone = Zone
    record-type = House
    title = A new house in {city}
    body = {address}
    [action reply]
    subscriptions = feedback, houses
    label = Reply
    ask = Your reply
    set = reply={@input}
    [action resolve]
    subscriptions = feedback, houses
    label = Resolve
    set = status=resolved
    """

  @Test(arguments: ["light", "dark"])
  func threePanesFoldIntoOneAt360Pixels(scheme: String) async throws {
    try await onDesktop { s in
      s.environment["ADW_DEBUG_COLOR_SCHEME"] = "prefer-" + scheme
      try await s.setUp(agent: "secrets = file\nin-background = none", feedback)
      let texts = [
        "It crashes on launch since the last update", "Please add a map of the results",
        "The photos load slowly on my old phone", "Search forgets my filters", "Found our home!",
      ]
      for (stars, text) in zip([1, 4, 3, 2, 5], texts) {
        try await s.ckbell(
          "record", "save", "Feedback", "--zone", "Zone", "stars=\(stars)", "text=\(text)")
      }
      try await s.history(count: 5)
      try await s.ckbell(
        "record", "save", "House", "--zone", "Zone", "city=York", "address=12 Orchard Lane",
        "bedrooms=3", "photo:asset=\(repository)/Sources/Demo/house.png")
      try await s.history(count: 6)
      try await s.openWindow()
      try await s.see("Unread: A new house in York")
      try await s.keys("j")
      try await s.see("Picture: photo", "Resolve")
      @MainLoop func keep(_ name: String) async throws {
        try await s.keepWindowScreenshot("window-\(scheme)-\(name)")
      }
      try await keep("wide")
      try await s.keys("ctrl+question")
      try await s.see("Next item")
      try await keep("shortcuts")
      try await s.keys("Escape")
      try await s.waitForFocus(on: "ckbell")

      try await s.makeWindowNarrow()
      try await keep("list")
      try await s.keys("Return")
      try await s.see("Resolve")
      try await keep("record")
      try await s.keys("alt+Left", "alt+Left")
      try await s.see("feedback, 5 unread")
      try await keep("sidebar")
      try await s.keys("ctrl+n")
      try await s.waitForFocus(on: "Notify Me About")
      try await keep("form")
    }
  }
}
