import Platform
import Rendering

/// What a menu, a button or a key can ask of the window.
enum Command: String, CaseIterable {
  case next, previous, back, nextPane, previousPane, mainMenu, unread, all, switchView, search,
    refresh
  case markRead, markUnread, markAll, forget, undo, openHandler, addField, deleteRecord
  case selectAll, browse, filter, sort, export, notifyMe, newRecord
  case subscribe, editSubscription, addAction, unsubscribe, muteHour, mute, unmute
  case addAccount, preferences, doctor, log, shortcuts, about, demo, close

  var title: String {
    switch self {
    case .next: localized("Next Item")
    case .previous: localized("Previous Item")
    case .back: localized("Back")
    case .nextPane: localized("Next Pane")
    case .previousPane: localized("Previous Pane")
    case .mainMenu: localized("Main Menu")
    case .unread: localized("Unread")
    case .all: localized("All")
    case .switchView: localized("Changes or Records")
    case .search: localized("Search")
    case .refresh: localized("Refresh")
    case .markRead: localized("Mark as Read")
    case .markUnread: localized("Mark as Unread")
    case .markAll: localized("Mark All as Read")
    case .forget: localized("Forget")
    case .undo: localized("Undo")
    case .openHandler: localized("Open in Handler")
    case .addField: localized("Add Field…")
    case .deleteRecord: localized("Delete on the Server…")
    case .selectAll: localized("Select All")
    case .browse: localized("Browse…")
    case .filter: localized("Filter…")
    case .sort: localized("Sort By")
    case .export: localized("Export…")
    case .notifyMe: localized("Notify Me About This")
    case .newRecord: localized("New Record")
    case .subscribe: localized("Notify Me About…")
    case .editSubscription: localized("Edit Subscription…")
    case .addAction: localized("Add Action…")
    case .unsubscribe: localized("Unsubscribe…")
    case .muteHour: localized("Mute for an Hour")
    case .mute: localized("Mute")
    case .unmute: localized("Unmute")
    case .addAccount: localized("Add Account…")
    case .preferences: localized("Preferences")
    case .doctor: localized("Check the Setup")
    case .log: localized("Log")
    case .shortcuts: localized("Keyboard Shortcuts")
    case .about: localized("About ckbell")
    case .demo: localized("Try the Demo")
    case .close: localized("Close")
    }
  }

  /// In GTK's syntax. The list of shortcuts shows the first.
  var keys: [String] {
    switch self {
    case .next: ["j", "<Alt>Down"]
    case .previous: ["k", "<Alt>Up"]
    case .back: ["Escape", "<Alt>Left"]
    case .nextPane: ["F6"]
    case .previousPane: ["<Shift>F6"]
    case .mainMenu: ["F10"]
    case .unread: ["<Control>1"]
    case .all: ["<Control>2"]
    case .switchView: ["<Control>l"]
    case .search: ["<Control>f"]
    case .refresh: ["F5"]
    case .markRead: ["r"]
    case .markUnread: ["u"]
    case .markAll: ["<Control><Shift>r"]
    case .forget: ["Delete"]
    case .undo: ["<Control>z"]
    case .selectAll: ["<Control>a"]
    case .browse: ["<Control>b"]
    case .filter: ["<Control><Shift>f"]
    case .sort: ["<Control><Shift>s"]
    case .export: ["<Control>e"]
    case .notifyMe: ["<Control><Shift>m"]
    case .newRecord: ["<Control><Shift>n"]
    case .subscribe: ["<Control>n"]
    case .preferences: ["<Control>comma"]
    case .shortcuts: ["<Control>question"]
    case .close: ["<Control>w", "<Control>q"]
    default: []
    }
  }

  var action: String { "win." + rawValue }

  @MainLoop var entry: Menu.Entry { Menu.Entry(label: title, action: action) }

  @MainLoop func button(icon: String) -> Widget {
    Widget.button(icon: icon, title).set("action-name", action)
  }
}
