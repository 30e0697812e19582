import CAdwaita
import Platform
import Rendering

/// What the window shows while there is no account.
@MainLoop
struct WelcomePage: View {
  let widget: Widget
  let header: PaneHeader = PaneHeader()

  init() {
    let buttons = [Command.addAccount, .demo].map {
      Widget(gtk_button_get_type()).set("label", $0.title).set("action-name", $0.action).styled(
        "pill")
    }
    buttons[0].styled("suggested-action")
    let page = Widget.statusPage(
      child: Widget.column(spacing: 12, buttons).set("halign", GTK_ALIGN_CENTER))
    page.set("icon-name", "preferences-system-notifications-symbolic").set(
      "title", localized("Welcome to ckbell"))
    page.set(
      "description",
      localized("Hear of changes in your app’s CloudKit container, or on an ntfy server."))
    widget = Widget.column([header.widget.styled("flat"), page]).shown(false)
  }
}
