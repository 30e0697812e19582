// swift-tools-version: 6.2
import PackageDescription

let settings: [SwiftSetting] = [
  // An async function runs where its caller does, so nothing hops to libdispatch's pool.
  .enableUpcomingFeature("NonisolatedNonsendingByDefault"),
  .enableUpcomingFeature("ExistentialAny"),
]

func module(_ name: String, _ imports: [Target.Dependency], embedding files: [String] = [])
  -> Target
{
  .target(
    name: name, dependencies: imports, resources: files.map(Resource.embedInCode),
    swiftSettings: settings)
}

func library(_ name: String, pkgConfig: String, apt: String) -> Target {
  .systemLibrary(
    name: name, path: "Sources/SystemLibraries/\(name)", pkgConfig: pkgConfig,
    providers: [.apt([apt])])
}

func tests(_ name: String, _ imports: [Target.Dependency] = []) -> Target {
  .testTarget(name: name, dependencies: ["Harness"] + imports, swiftSettings: settings)
}

let packaged = [
  "org.ckbell.Agent.desktop", "org.ckbell.Agent.service", "org.ckbell.Agent.svg",
  "org.ckbell.Agent.xml",
  "autostart.desktop", "ckbell.service",
]

let package = Package(
  name: "ckbell",
  products: [
    .executable(name: "ckbell", targets: ["ckbell"]),
    .library(name: "CloudKitModel", targets: ["CloudKitModel"]),
    .library(name: "CloudKitClient", targets: ["CloudKitClient", "Platform"]),
  ],
  targets: [
    // Imports point down this list only. Each module names those that it imports and cannot reach otherwise.
    .executableTarget(
      name: "ckbell", dependencies: ["Commands", "CAllocator"], swiftSettings: settings),
    .target(name: "CAllocator", publicHeadersPath: "."),
    module("Commands", ["Agent", "Setup", "LocalServer"], embedding: ["Demo/house.png"]),
    module("Agent", ["Feeds", "Desktop", "AgentAPI"]),
    module("Setup", ["Feeds", "Desktop", "AgentAPI"]),
    module("Feeds", ["Credentials", "Inbox"]),
    module("Desktop", ["Inbox", "Packaging"]),
    module("WindowModel", ["AgentAPI"]),
    .target(
      name: "Inbox", dependencies: ["Configuration", "Rendering", "Diagnostics"],
      exclude: ["Store/tables.sql"], swiftSettings: settings),
    module("Credentials", ["CloudKitClient", "Configuration", "Diagnostics"]),
    module("AgentAPI", ["Configuration", "Rendering", "Diagnostics"]),
    module("LocalServer", ["Rendering"]),
    module("Configuration", ["Platform", "Vocabulary"]),
    module("Rendering", ["Platform", "Vocabulary"], embedding: ["Messages/emoji.txt"]),
    module("Diagnostics", ["Platform"]),
    module("CloudKitClient", ["Platform"]),
    module("Packaging", [], embedding: packaged.map { "../../packaging/" + $0 }),
    module(
      "Platform",
      ["CloudKitModel", "CGLib", "CSoup", "CNotify", "CSecret", "CSQLite", "CGnuTLS", "CMarkdown"]),
    module("Vocabulary", ["CloudKitModel"]),
    module("CloudKitModel", []),

    .target(
      name: "Harness", dependencies: ["CloudKitClient", "LocalServer"], path: "Tests/Harness",
      swiftSettings: settings),
    tests("UnitTests", ["Commands", "WindowModel"]),
    tests("WindowTests"),
    tests("EndToEndTests", ["Commands", "WindowModel"]),
    tests("DesktopTests"),
    tests("NtfyTests"),
    .testTarget(
      name: "WaylandTests", dependencies: ["Harness"], exclude: ["home"], swiftSettings: settings),
    tests("PackagingTests"),
    .executableTarget(
      name: "Benchmarks", dependencies: ["Harness"], path: "Tests/Benchmarks",
      swiftSettings: settings),

    library("CGLib", pkgConfig: "gio-unix-2.0", apt: "libglib2.0-dev"),
    library("CSoup", pkgConfig: "libsoup-3.0", apt: "libsoup-3.0-dev"),
    library("CNotify", pkgConfig: "libnotify", apt: "libnotify-dev"),
    library("CSecret", pkgConfig: "libsecret-1", apt: "libsecret-1-dev"),
    library("CSQLite", pkgConfig: "sqlite3", apt: "libsqlite3-dev"),
    library("CMarkdown", pkgConfig: "md4c", apt: "libmd4c-dev"),
    library("CGnuTLS", pkgConfig: "gnutls", apt: "libgnutls28-dev"),
  ]
)

// The window is the only part that needs GTK, and `make build WINDOW=no` leaves it out.
if Context.environment["WINDOW"] != "no" {
  package.products.append(.executable(name: "ckbell-inbox", targets: ["ckbell-inbox"]))
  package.targets += [
    .executableTarget(
      name: "ckbell-inbox", dependencies: ["WindowModel", "Packaging", "CAdwaita"],
      resources: [.embedInCode("style.css")], swiftSettings: settings),
    library("CAdwaita", pkgConfig: "libadwaita-1", apt: "libadwaita-1-dev"),
  ]
}

// It needs libFuzzer, so this links only under `make build-sanitized`.
if Context.environment["CKBELL_FUZZ"] != nil {
  package.targets.append(
    .executableTarget(
      name: "Fuzzer", dependencies: ["Feeds", "WindowModel"], path: "Tests/Fuzzer",
      exclude: ["seeds", "words.dict"],
      swiftSettings: settings + [.unsafeFlags(["-parse-as-library"])],
      linkerSettings: [.unsafeFlags(["-sanitize=fuzzer"])]))
}

// SwiftPM compiles a module again only when one that it names has changed. It would link stale code
// against those further down, so each is given all that it can reach.
@MainActor func modules(below target: Target) -> Set<String> {
  var names: Set<String> = []
  for case .byNameItem(let name, _) in target.dependencies {
    names.insert(name)
    guard let other = package.targets.first(where: { $0.name == name }) else { continue }
    names.formUnion(modules(below: other))
  }
  return names
}
for target in package.targets {
  target.dependencies = modules(below: target).sorted().map { .byName(name: $0) }
}
