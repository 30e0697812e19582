import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

private let password = "password"

/// Each desktop's own keyring, with its own prompt.
struct KeyringTests {
  /// Waits for the notice, clicks it and cancels the prompt. When the notice is back, unlocks.
  @MainLoop
  private func unlockThroughTheNotice(in s: Sandbox) async throws {
    let name = "wayland-\(Login.desktop?.rawValue ?? "")-keyring"
    let empty = try await s.emptyBannerArea()
    try await s.ckbell("start")
    try await s.waitForState("starting", saying: "the keyring is locked")
    let middle = "540,350,200,100"
    let desktop = try await s.picture(of: middle)
    for attempt in 1...2 {
      try await until("notice \(attempt)", within: .seconds(60)) {
        try await s.banners.count >= attempt ? s.picture(of: Login.bannerArea) != empty : false
      }
      try await s.clickBanner(keepingScreenshot: name + "-notice")
      try await until("the prompt") { try await s.picture(of: middle) != desktop }
      try await s.execute(["xdotool", "sleep", "1", "type", password])
      try await s.keepScreenshot(name + "-prompt")
      try await s.execute(["xdotool", "key", attempt == 1 ? "Escape" : "Return"])
      try await until("the prompt to go") { try await s.picture(of: middle) == desktop }
    }
    try await s.waitForState("connected")
    try await s.emptyBannerArea()
  }

  @Test(.on(.gnome)) func aClickOnTheNoticeUnlocksGNOMEKeyring() async throws {
    try await Login.run { s in
      try s.configure(agent: "secrets = keyring", notes)
      try await s.createGNOMEKeyring()
      try await s.signIn()
      try await s.execute([
        "busctl", "--user", "call", "org.freedesktop.secrets", "/org/freedesktop/secrets",
        "org.freedesktop.Secret.Service", "Lock", "ao", "1",
        "/org/freedesktop/secrets/aliases/default",
      ])
      try await unlockThroughTheNotice(in: s)
    }
  }

  @Test(.on(.kde)) func kWalletIsStartedAndAClickOnTheNoticeUnlocksIt() async throws {
    try await Login.run { s in
      try s.configure(agent: "", notes)
      try await s.createKWallet()
      try await s.signIn()
      #expect(Files.names(in: s.state + "/secrets").allSatisfy { $0.hasSuffix(".lock") })
      let owner = try await s.bus().call(
        .daemon, "GetConnectionUnixProcessID", [.string("org.freedesktop.secrets")])
      try await s.execute([
        "busctl", "--user", "call", "org.kde.kwalletd6", "/modules/kwalletd6", "org.kde.KWallet",
        "closeAllWallets",
      ])
      kill(Int32(try #require(owner.first?.uint32)), SIGTERM)
      try await s.waitForOwner(of: "org.freedesktop.secrets", toExist: false)
      try await unlockThroughTheNotice(in: s)
    }
  }
}

extension Sandbox {
  /// Leaves an unlocked login keyring, as PAM does.
  func createGNOMEKeyring() async throws {
    try await attempt([
      "systemctl", "--user", "stop", "gnome-keyring-daemon.socket", "gnome-keyring-daemon",
    ])
    let bus = try bus()
    let old = await bus.owner(of: "org.freedesktop.secrets")
    try start(
      ["gnome-keyring-daemon", "--replace", "--foreground", "--components=secrets", "--unlock"],
      input: Array(password.utf8))
    try await until("the keyring") { await bus.owner(of: "org.freedesktop.secrets") ?? old != old }
  }

  /// Leaves an open wallet, as PAM does: it derives the key, and hands that over.
  fileprivate func createKWallet() async throws {
    let salt = String(repeating: "s", count: 56)
    try write(salt, to: home + "/.local/share/kwalletd/kdewallet.salt")
    let derivation =
      "import hashlib; print(*hashlib.pbkdf2_hmac('sha512', b'\(password)', b'\(salt)', 50000, 56))"
    let key = try await execute(["python3", "-c", derivation]).output.trimmed.split(separator: " ")
    try await execute(
      [
        "busctl", "--user", "call", "org.kde.kwalletd6", "/modules/kwalletd6", "org.kde.KWallet",
        "pamOpen", "sayi", "kdewallet", "56",
      ] + key.map(String.init) + ["0"])
  }
}
