import Harness
import Platform
import Testing

/// `scripts/need` on other systems, whose package managers are scripts that have nothing installed.
struct NeedTests {
  @MainLoop
  private func need(_ group: String, on release: String, in s: Sandbox) async throws -> String {
    for name in ["dpkg-query", "rpm", "pacman"] { try s.script(name, "exit 1") }
    try s.script("sudo", #"exec "$@""#)
    try s.script("apt-get", #"echo "$*" >>"\#(s.root)/apt""#)
    try s.script(
      "apt-cache", #"[ "$2" = chromium ] && echo "Candidate: (none)" || echo "Candidate: 1""#)
    s.environment["OS_RELEASE"] = try s.write(release, to: "os-release")
    return try await s.execute([repository + "/scripts/need", group]).output
  }

  @Test(arguments: ["ID=debian", "ID=ubuntu\nID_LIKE=debian", "ID=linuxmint\nID_LIKE=ubuntu"])
  func aDerivativeOfDebianInstallsWhatItOffersAndNamesTheRest(release: String) async throws {
    try await Sandbox.run { s in
      let output = try await need("test", on: release, in: s)
      #expect(output.contains("offers no package chromium."))
      let words = try text(at: s.root + "/apt").split(whereSeparator: \.isWhitespace)
      #expect(words.contains("gnome-keyring"))
      #expect(!words.contains("chromium"))
    }
  }

  @Test(arguments: [
    ("ID=fedora", "sudo dnf install", "libsoup3-devel"),
    ("ID=manjaro\nID_LIKE=arch", "sudo pacman -S --needed", "libsoup3"),
    ("ID=void", "these Debian packages:", "libsoup-3.0-dev"),
  ])
  func anotherSystemIsToldWhatToInstall(release: String, advice: String, package: String)
    async throws
  {
    try await Sandbox.run { s in
      let output = try await need("build", on: release, in: s)
      #expect(output.contains(advice))
      #expect(output.split(whereSeparator: \.isWhitespace).contains(package[...]))
      #expect(!Files.exists(s.root + "/apt"))
    }
  }
}
