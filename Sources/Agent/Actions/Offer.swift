import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Inbox
import Platform

/// Something that an item offers to do: an `[action NAME]`, or one of a message's own buttons.
enum Offer {
  case configured(ActionSettings)
  case button(DisplayHints.Button, index: Int)

  /// The user's own come first.
  @MainLoop
  static func all(for item: any Subject, preferences: Preferences) -> [Offer] {
    guard let subscription = preferences.rules(for: item).subscription else { return [] }
    let isProvisional = (item as? Item)?.wording == .provisional
    // A deleted record cannot be written, and a provisional item has no record yet.
    let actions = preferences.settings.actions(offeredBy: subscription.name).filter { action in
      switch action.effect {
      case .set, .delete: item.reason != .deleted && !isProvisional
      case .run, .url: !isProvisional
      }
    }
    let buttons = item.hints.buttons.enumerated().filter {
      subscription.messageActions.contains($1.kind)
    }
    return actions.map(Offer.configured) + buttons.map { Offer.button($1, index: $0) }
  }

  var action: BannerAction {
    switch self {
    case .configured(let settings): .custom(name: settings.name)
    case .button(_, let index): .link(index)
    }
  }

  var name: String {
    if case .configured(let settings) = self { settings.name } else { action.key }
  }

  var label: String {
    switch self {
    case .configured(let settings): settings.label
    case .button(let button, _): button.label
    }
  }

  var report: ActionOffer {
    var report = ActionOffer(name: name, label: label)
    switch self {
    case .configured(let settings):
      report.question = settings.question
      report.deletes = settings.effect == .delete
    case .button(let button, _):
      if case .copy(let text) = button.effect { report.textToCopy = text }
    }
    return report
  }
}
