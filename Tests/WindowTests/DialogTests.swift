import CloudKitModel
import Harness
import Platform
import Testing

struct DialogTests {
  @Test(arguments: ["light", "dark"])
  func everyDialogFitsANarrowWindow(scheme: String) async throws {
    try await onDesktop { s in
      s.environment["ADW_DEBUG_COLOR_SCHEME"] = "prefer-" + scheme
      try await s.setUp(
        notes + "[action reply]\nsubscriptions = notes\nask = Your reply\nset = reply={@input}\n"
          + "label = Reply\n")
      try await s.save(["a"])
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.makeWindowNarrow()
      let main = try await s.execute(["xdotool", "getactivewindow"]).output
      @MainLoop func checkDialog(_ name: String, showing words: String) async throws {
        try await s.see(words)
        try await until("the focus on the dialog") {
          let active = try await s.attempt(["xdotool", "getactivewindow"])
          return active.status == 0 && active.output != main
        }
        try await s.keepWindowScreenshot("window-\(scheme)-narrow-\(name)")
        let unnamed = try await s.controls().unnamedControls
        // The About window is libadwaita's own.
        #expect(unnamed == [] || name == "about", "\(name)")
        #expect(try await s.widthOfActiveWindow() <= Sandbox.narrowWidth, "\(name)")
        try await s.keys("Escape")
        try await s.waitForFocus(on: "ckbell")
      }
      try await s.keys("ctrl+question")
      try await checkDialog("shortcuts", showing: "Next Item")
      try await s.keys("ctrl+n")
      try await checkDialog("subscription", showing: "Record Type")
      try await s.keys("ctrl+comma")
      try await checkDialog("preferences", showing: "Sign Out of test")
      for (entry, name, words) in [
        ("Add Account…", "account", "Container"), ("Log", "log", "Log"),
        ("About ckbell", "about", "Troubleshooting"),
      ] {
        try await s.choose(entry, fromMenu: "F10")
        try await checkDialog(name, showing: words)
      }
      try await s.choose("Check the Setup", fromMenu: "F10")
      try await until("the findings") {
        try await s.controls()[each: "name"].contains { $0.hasPrefix("test: ") }
      }
      try await checkDialog("findings", showing: "Check the Setup")
    }
  }

  @Test func aNewSubscriptionStartsAtTheAccountThatIsShown() async throws {
    try await onDesktop { s in
      try await s.serve()
      try await s.setUp(
        """
        [account second]
        server = \(try s.address().origin)
        container = iCloud.org.example.Second
        environment = development
        api-token = \(Sandbox.apiToken)
        """)
      try await s.ckbell("login", "second", "--token-stdin", input: "owner")
      try await s.openWindow()
      try await s.click("second, connected")
      try await s.keys("ctrl+n")
      try await s.waitForFocus(on: "Notify Me About")
      try await s.fill("Record Type", with: "Whistle")
      try await s.press("Save")
      try await s.waitForFocus(on: "ckbell")
      #expect(try text(at: s.configurationPath).contains("account = second"))
    }
  }

  @Test func choosingAnAccountWithAServerKeyChoosesThePublicDatabase() async throws {
    try await onDesktop { s in
      try await s.serve()
      try await s.execute(
        ["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", s.root + "/key"])
      try await s.setUp(
        """
        [account keyed]
        server = \(try s.address().origin)
        container = iCloud.org.example.Second
        environment = development
        key-id = K
        key-file = \(s.root)/key
        """)
      try await s.openWindow()
      try await s.keys("ctrl+n")
      try await s.waitForFocus(on: "Notify Me About")
      try await s.see("Private")
      try await s.click("Account")
      try await s.see("keyed")
      try await s.keys("Down", "Return")
      try await s.fill("Record Type", with: "Whistle")
      try await s.press("Save")
      try await s.waitForFocus(on: "ckbell")
      #expect(try await s.ckbell("subscriptions", "--json").objects[each: "database"] == ["public"])
    }
  }

  @Test func aPreviewWithoutRecordsSaysSoPlainly() async throws {
    try await onDesktop { s in
      try await s.setUp("")
      try await s.openWindow()
      try await s.see("No Subscriptions")
      try await s.keys("ctrl+n")
      try await s.waitForFocus(on: "Notify Me About")
      try await s.fill("Record Type", with: "Whistle")
      try await s.see(
        """
        There is no recent match to show.
        No record of type Whistle has been seen, so its name and its fields are unchecked.
        """)
      try await s.keepWindowScreenshot("window-empty-preview")
    }
  }

  @Test func aRecordsFileIsSavedWhereTheUserChooses() async throws {
    try await onDesktop { s in
      let picture = repository + "/Sources/Commands/Demo/house.png"
      try await s.setUp(notes)
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "title=a", "photo:asset=\(picture)")
      // GTK's file chooser leaks in functions that have no names to suppress.
      s.environment["LSAN_OPTIONS"] = "detect_leaks=0"
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.press("Save photo")
      try await s.waitForFocus(on: "Save File")
      try await s.keepWindowScreenshot("window-save")
      try await s.keys("ctrl+a")
      try await s.execute(["xdotool", "type", s.root + "/copy.png"])
      try await s.keys("Return")
      try await until("the copy") { Files.exists(s.root + "/copy.png") }
      try await s.see("Saved copy.png")
      #expect(try Files.read(s.root + "/copy.png") == Files.read(picture))
    }
  }

  @Test func aRefusedNtfyPasswordIsAskedForAgain() async throws {
    try await onDesktop { s in
      var hasAgentSignedIn = false
      // As much of a private ntfy server as a sign-in needs.
      try s.serveHere { request, _ in
        guard request.headers["authorization"] == "Basic " + "reader:right".utf8.base64 else {
          return HTTPResponse(status: 401, body: Array(#"{"error":"unauthorized"}"#.utf8))
        }
        if request.url.text.contains("/alerts/json") { hasAgentSignedIn = true }
        return HTTPResponse(json: ["healthy": true, "username": "reader"] as JSON)
      }
      try s.configureNtfy("[subscription alerts]\ntopic = alerts")
      try await s.startAgent(until: "signed-out")
      try await s.openWindow()
      try await s.press("Sign In")
      try await s.fill("User", with: "reader")
      try await s.press("Sign In")
      try await s.see("Fill in the password or the access token.")
      try await s.fill("Password or access token", with: "wrong")
      try await s.press("Sign In")
      try await until("the server's refusal") {
        try await s.controls()[each: "name"].contains {
          $0.contains("unauthorized. Nothing was saved")
        }
      }
      try await s.fill("Password or access token", with: "right")
      try await s.press("Sign In")
      try await s.see("Signed in to test")
      try await until("the agent to use the password") { hasAgentSignedIn }
    }
  }

  @Test func cancellingAnAccountThatIsBeingCheckedLeavesNothing() async throws {
    try await onDesktop { s in
      var isAsked = false
      try s.serveHere { _, _ in
        isAsked = true
        await SystemClock().sleep(for: .seconds(600))
        return HTTPResponse(status: 500)
      }
      let window = try await s.openWindow()
      try await s.press("Add Account…")
      for (name, text) in [
        ("Server", try s.address().origin), ("Container", Sandbox.container),
        ("API Token", Sandbox.apiToken),
      ] {
        try await s.fill(name, with: text)
      }
      try await s.press("Add")
      try await until("the check") { isAsked }
      try await s.press("Cancel")
      try await until("the command to end") {
        try await s.attempt(["pgrep", "--parent", "\(window.id)"]).status == 1
      }
      #expect(!Files.exists(s.configurationPath))
      #expect(!Files.exists(s.home + "/.config/autostart"))
    }
  }

  @Test func aDialogsFocusIsTheForegroundAndTheLastAccountsRemovalWelcomes() async throws {
    try await onDesktop { s in
      try await s.setUp(notes + "[action resolve]\nsubscriptions = notes\nset = status=done\n")
      try await s.openWindow()
      try await s.keys("ctrl+comma")
      try await s.waitForFocus(on: "Preferences")
      try await s.save(["quiet"])
      try await s.see("Unread: quiet")
      #expect(try await s.status()["appState"].string == "foreground")
      #expect(s.banners.isEmpty)
      try await s.press("Remove test")
      try await s.press("Remove")
      try await s.see("Welcome to ckbell")
    }
  }

  @Test func anActionIsMadeInAFormAndAppearsAtOnce() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save(["a"])
      try await s.openWindow()
      try await s.click("notes, 1 unread")
      try await s.see("Changes", "Unread: a")
      try await s.keys("j")
      try await s.see("Details")
      try await s.tab(to: "List Menu")
      try await s.choose("Add Action…", fromMenu: "Return")
      try await s.click("What It Does")
      try await s.see("Set Fields")
      try await s.keys("Down", "Return")
      try await s.fill("Button Text", with: "Resolve")
      try await s.fill("Fields, Such as status=done", with: "status=done")
      try await s.press("Save")
      try await s.waitForFocus(on: "ckbell")
      try await s.see("Resolve")
      try await s.click("a")
      try await s.choose("Resolve", fromMenu: "Menu")
      try await s.see("Resolve: done")
      try await s.tab(to: "List Menu")
      try await s.choose("Edit “Resolve”…", fromMenu: "Return")
      try await s.see("status=done")
      try await s.press("Remove")
      try await s.see("Remove Resolve?")
      try await s.keys("Tab", "Return")
      try await until("the action to go") {
        try await s.ckbell("action", "list", "--json").objects.isEmpty
      }
    }
  }

  @Test func anAccountIsEditedInAForm() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.openWindow()
      try await s.keys("ctrl+comma")
      try await s.press("Edit test")
      try await s.fill("API Token", with: "another-token")
      try await s.press("Save")
      try await until("the new token") {
        try text(at: s.configurationPath).contains("api-token = another-token")
      }
    }
  }

  @Test func aConditionIsBuiltBesideATypedPredicateAndASlipIsNamed() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      for stars in 1...3 { try await s.save(.note("n\(stars)", ["stars": .int64(Int64(stars))])) }
      try await s.openWindow()
      try await s.click("notes, 3 unread")
      try await s.keys("ctrl+l")
      try await s.press("Filter")
      try await s.fill("Predicate", with: "strs > 1")
      try await s.press("Apply")
      try await until("the suggestion") {
        try await s.controls()[each: "name"].contains { $0.contains("stars?") }
      }
      try await s.fill("Predicate", with: "title != 'n1'")
      try await s.click("Only Where")
      try await s.see("Stars")
      try await s.keys("Down", "Return")
      try await s.fill("Value", with: "2")
      try await s.see("title != 'n1' AND stars == 2")
      try await s.press("Apply")
      try await s.see("1 of 3")
      try await s.keepWindowScreenshot("window-filtered")
      try await s.press("Remove Stars is 2")
      try await s.see("2 of 3")
    }
  }
}
