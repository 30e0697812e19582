import CAdwaita
import Platform
import Rendering
import WindowModel

extension Prompt {
  struct Answer {
    let text: String
    let secret: String
  }

  /// `nil` if the user cancels.
  @MainLoop
  func ask(over parent: Widget) async -> Answer? {
    let dialog = Widget(adw_message_dialog_get_type()).set("heading", heading).set("body", body)
      .set("modal", true)
    dialog.addResponse(
      "cancel", label: acceptLabel == nil ? localized("Close") : localized("Cancel"))
    if let acceptLabel {
      dialog.addResponse(
        "accept", label: acceptLabel,
        appearance: isDestructive ? ADW_RESPONSE_DESTRUCTIVE : ADW_RESPONSE_SUGGESTED)
    }
    dialog.set("close-response", "cancel").set(
      "default-response", isDestructive || acceptLabel == nil ? "cancel" : "accept")
    let field = Widget(gtk_entry_get_type()).set("text", verbatim: entryText)
    let secret = Widget(gtk_password_entry_get_type())
    if let entryName {
      for (entry, name) in [
        (field, entryName), (secret.shown(asksSecret), localized("Password or access token")),
      ] {
        entry.named(name).set("placeholder-text", name).set("activates-default", true)
      }
      dialog.set("extra-child", object: .column(spacing: 6, [field, secret]))
    }
    var answer: Answer?
    let answered = Wakeup()
    dialog.receive("response") { response in
      if response.text == "accept" { answer = Answer(text: field.text(), secret: secret.text()) }
      answered.ring()
    }
    dialog.present(over: parent)
    let lacksOnlySecret = asksSecret && !entryText.isEmpty
    if entryName != nil { (lacksOnlySecret ? secret : field).focus() }
    await answered.wait()
    return answer
  }
}
