import AgentAPI
import CAdwaita
import CloudKitModel
import Configuration
import Packaging
import Platform
import Rendering
import Vocabulary
import WindowModel

/// The windows that only show something. What fills one stops when it is closed.
extension Widget {
  static func shortcuts() -> Widget {
    let others = [
      (localized("Select Several"), "<Shift>Down"), (localized("Enter the Record"), "Return"),
      (localized("Run an Action"), "1...9"),
      (localized("Send or Save"), "<Control>Return"), (localized("Record Menu"), "<Shift>F10"),
    ]
    let all = Command.allCases.compactMap { command in
      command.keys.first.map { (command.title, $0) }
    }
    let rows = (all.prefix(2) + others + all.dropFirst(2)).map { title, keys in
      let label = Widget(gtk_shortcut_label_get_type()).set("accelerator", keys).centered()
      return row(spacing: 12, [paragraph(title).widening().centered(), label]).styled("field")
    }
    return dialog(Command.shortcuts.title, page([column(rows).styled("card fields")]))
  }

  static func about(commands: CommandRunner) -> Widget {
    let window = Widget(adw_about_window_get_type()).set("application-name", "ckbell").set(
      "application-icon", Toolkit.applicationIcon)
    window.set("version", version).set("license-type", GTK_LICENSE_MIT_X11).set("modal", true)
    window.set("comments", localized("CloudKit notifications on the desktop")).set(
      "debug-info-filename", "ckbell-report.txt")
    return window.filled {
      window.set(
        "debug-info", try await commands.run("doctor", flags: ["report"], mayFail: true).text)
    }
  }

  static func findings(commands: CommandRunner) -> Widget {
    let list = fieldCard()
    let waiting = paragraph(localized("Checking…")).styled("dim-label")
    return dialog(Command.doctor.title, page([waiting, list])).filled {
      for finding in try await commands.findings() {
        let words = column(
          spacing: 2,
          [
            paragraph(finding.text).set("selectable", true),
            paragraph(finding.remedy).styled("dim-label").shown(!finding.remedy.isEmpty),
          ])
        let mark = icon(finding.isFine ? "object-select-symbolic" : "dialog-warning-symbolic")
          .styled(finding.isFine ? "success" : "warning")
        list.append(row(spacing: 12, [mark, words.widening()]).styled("field"))
      }
      waiting.shown(false)
    }
  }

  static func log(of agent: any AgentLink) -> Widget {
    let buffer = Widget(gtk_text_buffer_get_type())
    let window = dialog(
      Command.log.title, document(buffer, name: Command.log.title).set("vexpand", true)
    ).set("default-width", 900)
    return window.filled {
      var lines: [String] = []
      var query: LogQuery = LogQuery()
      do {
        while true {
          let page = try await agent.log(query)
          query = LogQuery(after: page.cursor, waits: true)
          // The newest come first, so that nothing has to scroll.
          lines = Array((page.events.reversed().map(\.line) + lines).prefix(500))
          buffer.set("text", lines.joined(separator: "\n"))
          await SystemClock().sleep(for: .milliseconds(500))
        }
      } catch {
        buffer.set("text", ([AgentError(error).sentence] + lines).joined(separator: "\n"))
      }
    }
  }

  private func filled(by body: @escaping @MainLoop () async throws -> Void) -> Widget {
    let task = spawn { [self] in
      do { try await body() } catch {
        if !Task.isCancelled {
          _ = await Prompt.details("\(error)", of: text("title")).ask(over: self)
        }
      }
    }
    receive("unrealize") { _ in task.cancel() }
    return self
  }
}
