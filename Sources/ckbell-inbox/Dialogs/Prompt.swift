import CloudKitModel
import Platform

/// A question with Cancel and one other button, and perhaps something to fill in.
@MainLoop
struct Prompt {
  struct Answer {
    let text: String
    let secret: String
  }

  let heading: String
  let accept: String
  var body: String = ""
  var entry: (name: String, text: String)?
  var asksSecret: Bool = false
  var isDestructive: Bool = false

  /// `nil` if the user cancels.
  func ask(over parent: Widget) async -> Answer? {
    let layout = Layout(PackageResources.prompt_ui)
    let (dialog, field, secret) = (layout["dialog"], layout["entry"], layout["secret"])
    dialog.set("heading", heading)
    dialog.set("body", body)
    dialog.configureResponse("accept", label: accept, isDestructive: isDestructive)
    if isDestructive { dialog.set("default-response", "cancel") }
    layout["entries"].set("visible", entry != nil)
    secret.set("visible", asksSecret)
    var answer: Answer?
    let answered = Alarm()
    dialog.receive("response") { response in
      if response.text == "accept" { answer = Answer(text: field.text(), secret: secret.text()) }
      answered.ring()
    }
    dialog.present(over: parent)
    if let entry {
      field.setSpokenName(entry.name)
      field.set("placeholder-text", entry.name)
      field.set("text", entry.text)
      field.focus()
    }
    await answered.wait()
    return answer
  }
}
