import CloudKitModel
import Platform

/// A message as `dbus-monitor` printed it.
package struct SpiedMessage: Sendable {
  package let header: [String: String]
  package let text: String

  package var time: Double { header["time"].flatMap { Double($0) } ?? 0 }

  /// The top-level arguments that are strings.
  package var strings: [String] {
    text.split(separator: "\n   string \"").dropFirst().map { rest in
      String(
        (rest + "\n").split(separator: "\"\n", maxSplits: 1, omittingEmptySubsequences: false)[0])
    }
  }

  /// The first top-level argument of type `u`.
  package var number: UInt32? {
    text.split(separator: "\n   uint32 ").dropFirst().first.flatMap {
      UInt32($0.prefix(while: \.isNumber))
    }
  }
}

/// A notification that was sent to the daemon.
package struct SentBanner: Sendable {
  package let title: String
  package let body: String
  package let replaces: UInt32
  /// The id that the daemon gave.
  package let number: UInt32?
  package let isAnswered: Bool
  package let message: SpiedMessage
}

/// Listens to the real bus from the side, through `dbus-monitor`.
@MainLoop
package final class BusSpy {
  private let monitor: Program

  init(in sandbox: Sandbox) async throws {
    let rules = [
      "org.freedesktop.Notifications", "org.gtk.Notifications", "com.canonical.Unity.LauncherEntry",
    ]
    monitor = try sandbox.start(
      ["dbus-monitor", "--session", "type=method_return"] + rules.map { "interface=" + $0 })
    try await until("the bus monitor") { self.monitor.output.contains("NameLost") }
  }

  package func stop() async throws { try await monitor.stop() }

  package func messages(_ member: String? = nil) -> [SpiedMessage] {
    var blocks: [[Substring]] = []
    for line in monitor.output.utf8.split(separator: 10, omittingEmptySubsequences: false).map(
      Substring.init)
    {
      if ["method call time=", "method return time=", "signal time="].contains(
        where: line.hasPrefix)
      {
        blocks.append([])
      }
      if !blocks.isEmpty { blocks[blocks.count - 1].append(line) }
    }
    return blocks.map { lines in
      let pairs = lines[0].split(separator: " ").compactMap { $0.halves(around: "=") }.map {
        ($0.before, $0.after)
      }
      return SpiedMessage(
        header: Dictionary(pairs) { $1 }, text: lines.joined(separator: "\n") + "\n")
    }
    .filter { member == nil || $0.header["member"] == member }
  }

  var banners: [SentBanner] {
    let all = messages()
    let replies = Dictionary(
      all.filter { $0.header["reply_serial"] != nil }.map {
        ([$0.header["destination"], $0.header["reply_serial"]], $0)
      }
    ) { $1 }
    // GNOME's daemon is a relay, whose own calls to the shell would count twice.
    let relays = Set(
      all.filter { $0.header["member"] == "Notify" }.map { $0.header["destination"] })
    return all.compactMap { call in
      let reply = replies[[call.header["sender"], call.header["serial"]]]
      func member(_ key: String) -> String {
        call.text.split(separator: "string \"\(key)\"\n").dropFirst().first?.split(separator: "\"")
          .dropFirst().first.map(String.init) ?? ""
      }
      switch call.header["member"] {
      case "Notify" where call.strings.count >= 4 && !relays.contains(call.header["sender"]):
        return SentBanner(
          title: call.strings[2], body: call.strings[3], replaces: call.number ?? 0,
          number: reply?.number, isAnswered: reply != nil, message: call)
      case "AddNotification":
        return SentBanner(
          title: member("title"), body: member("body"), replaces: 0, number: nil,
          isAnswered: reply != nil, message: call)
      default: return nil
      }
    }
  }

  /// The ids that the agent asked to close.
  package var closed: [UInt32] { messages("CloseNotification").compactMap(\.number) }

  /// The latest count on the launcher.
  package var badge: Int? {
    messages("Update").last?.text.split(separator: "int64 ").last.flatMap {
      Int($0.prefix(while: \.isNumber))
    }
  }
}
