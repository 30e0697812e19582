import CloudKitModel
import Configuration
import Harness
import LocalServer
import Platform
import Testing

@testable import Commands

/// Each name of the product has its own place in the manual, and the manual has no other.
struct ManualTests {
  private static let commonOptions: Set<String> = [
    "config", "verbose", "help", "json", "har", "har-contents",
  ]

  static func describedKeys(of section: SectionKind, in page: ManualPage) -> Set<String> {
    var subjects = page.part(from: "## `\(section.heading)`", to: "## ").subjects
    if section == .agent || section == .subscription {
      subjects += page.part(from: "## App states", to: "## ").subjects
    }
    return Set(subjects)
  }

  /// The command itself if it has no row, or else its options that neither its rows nor its own table have.
  @MainLoop
  static func undescribed(of command: Command, in page: ManualPage) -> [String] {
    let rows = page.rows.filter { row in
      ManualPage.code(in: row[0]).contains { $0.split(separator: " ").first == command.name[...] }
    }
    let isOnlyInJSONTable = Set(rows).isSubset(of: page.part(from: "## JSON", to: "## ").rows)
    guard !isOnlyInJSONTable else { return [command.name] }
    let table = page.part(from: "The options of `\(command.name)`", to: "The ", "#").subjects
    let described = ManualPage.options(in: rows.flatMap { $0.flatMap(ManualPage.code) } + table)
    // An option that sets a key is described with that key.
    let own = command.options.filter { $0.key == nil }.map(\.name)
    return own.filter { !described.contains($0) && !commonOptions.contains($0) }
  }

  @Test(arguments: SectionKind.allCases)
  func eachKeyHasARowUnderItsSection(section: SectionKind) throws {
    let described = Self.describedKeys(of: section, in: try ManualPage("configuration"))
    #expect(described == Set(section.keys.map(\.name)))
  }

  @Test func eachCommandHasARowThatNamesItsOptions() async throws {
    try await onLoop {
      let page = try ManualPage("commands")
      for command in Command.all {
        #expect(Self.undescribed(of: command, in: page) == [], "\(command.name)")
      }
    }
  }

  @Test func eachFaultHasARow() throws {
    let subjects = try ManualPage("local-server").subjects.map {
      $0.halves(around: "=")?.before ?? $0
    }
    #expect(Set(Faults.names).subtracting(subjects) == [])
  }

  @Test func aWordElsewhereOnThePageDescribesNothing() async throws {
    let keys = ManualPage(
      text: "## `[agent]`\n| `burst` | As `tray` |\n## `[action NAME]`\n| `keep` | |")
    #expect(Self.describedKeys(of: .agent, in: keys) == ["burst"])
    try await onLoop {
      let commands = ManualPage(
        text: "| `mute [--until TIME]` | See `unmute` |\n| `read --subscription NAME` | |")
      #expect(Self.undescribed(of: .mute, in: commands) == ["subscription"])
      #expect(Self.undescribed(of: .unmute, in: commands) == ["unmute"])
    }
  }

  @Test func theMapOfModulesIsTheGraphOfImports() throws {
    let sources = repository + "/Sources/"
    func swiftFiles(in folder: String) -> [String] {
      Files.names(in: folder).flatMap {
        $0.hasSuffix(".swift") ? [folder + "/" + $0] : swiftFiles(in: folder + "/" + $0)
      }
    }
    let modules = Set(Files.names(in: sources).filter { !swiftFiles(in: sources + $0).isEmpty })
    var imports: [String: Set<String>] = [:]
    for module in modules {
      let lines = try swiftFiles(in: sources + module).flatMap {
        try text(at: $0).split(separator: "\n")
      }
      imports[module] = modules.intersection(
        lines.compactMap { String($0).after(prefix: "import ") })
    }
    func below(_ module: String) -> Set<String> {
      let direct = imports[module, default: []]
      return direct.union(direct.flatMap(below))
    }
    let nearest = imports.mapValues { $0.subtracting($0.flatMap(below)) }

    let rows = try ManualPage("architecture").part(from: "## Modules", to: "## ").rows.dropFirst()
    let map = Dictionary(
      uniqueKeysWithValues: rows.map {
        (ManualPage.code(in: $0[0])[0], Set(ManualPage.code(in: $0[1])))
      })
    #expect(map == nearest)
  }
}
