import Platform
import WindowModel

extension Prompt {
  struct Answer {
    let text: String
    let secret: String
  }

  /// `nil` if the user cancels.
  @MainLoop
  func ask(over parent: Widget) async -> Answer? {
    let layout = Layout(PackageResources.prompt_ui)
    let (dialog, field, secret) = (layout["dialog"], layout["entry"], layout["secret"])
    dialog.set("heading", heading)
    dialog.set("body", body)
    dialog.configureResponse("accept", label: acceptLabel, isDestructive: isDestructive)
    if isDestructive { dialog.set("default-response", "cancel") }
    layout["entries"].set("visible", entryName != nil)
    secret.set("visible", asksSecret)
    var answer: Answer?
    let answered = Alarm()
    dialog.receive("response") { response in
      if response.text == "accept" { answer = Answer(text: field.text(), secret: secret.text()) }
      answered.ring()
    }
    dialog.present(over: parent)
    if let entryName {
      field.setSpokenName(entryName)
      field.set("placeholder-text", placeholder)
      field.set("text", entryText)
      let lacksOnlySecret = asksSecret && !entryText.isEmpty
      if lacksOnlySecret { secret.focus() } else { field.focus() }
    }
    await answered.wait()
    return answer
  }
}
