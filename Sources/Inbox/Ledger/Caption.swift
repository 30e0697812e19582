import CloudKitModel
import Configuration
import Rendering

/// The text that came with a change, and how it asks to be shown.
package struct Alert: Sendable {
  package var title: String?
  package var body: String?
  package var hints: DisplayHints

  package init(title: String?, body: String?, hints: DisplayHints = DisplayHints()) {
    self.title = title
    self.body = body
    self.hints = hints
  }
}

/// An item's title and body: the configured text, else the push's, else a line about the record.
package struct Caption {
  package let title: String
  package let body: String
  let wording: Item.Wording
  /// Where the title is the default one: what the record is about.
  let about: String?

  package init(settings: SubscriptionSettings?, alert: Alert?, values: Template.Values) {
    // Without a copy of a deleted record, a template would be all gaps.
    let isDeletion = values.variables[.reason] == ChangeReason.deleted.rawValue
    let hasNoFields = values.record?.fields.isEmpty ?? true
    func filled(_ template: Template?) -> String? {
      guard let template else { return nil }
      if isDeletion, hasNoFields, template.namesFields { return nil }
      return template.text(values).trimmed.nonEmpty
    }
    let ownTitle = filled(settings?.title)
    let ownBody = filled(settings?.body)
    // A message with no title is not named after its topic, which is often its password.
    let isMessage = settings?.source.kind == .topic && alert != nil
    let pushed = [alert?.title, alert?.body].map { text in
      text.flatMap { $0.trimmed.isEmpty && !isMessage ? nil : $0 }
    }
    let givenTitle = ownTitle ?? pushed[0] ?? (isMessage ? settings?.name : nil)
    let givenBody = ownBody ?? pushed[1]
    let headline =
      givenTitle == nil || givenBody == nil ? values.record.flatMap(Headline.text(about:)) : nil
    let lines = Self.body(
      headline: headline ?? values.variables[.name] ?? "", changes: values.variables[.changes])
    title = (givenTitle ?? Self.title(values)).shortened(to: 200)
    body = (givenBody ?? lines).shortened(to: 4096)
    about = givenTitle == nil ? headline?.oneLine(limit: 200) ?? "" : nil
    if ownTitle != nil || ownBody != nil {
      wording = .configured
    } else if givenTitle != nil || givenBody != nil {
      wording = .pushed
    } else {
      wording = .generic
    }
  }

  private static func title(_ values: Template.Values) -> String {
    let type = values.variables[.type]
    return switch values.variables[.reason].flatMap(ChangeReason.init(rawValue:)) {
    case .created: "New \(type ?? "record")"
    case let reason?: "\(type ?? "Record") \(reason.rawValue)"
    case nil: values.variables[.subscription] ?? ""
    }
  }

  /// A banner shows few lines, so the headline leaves room for the changes.
  private static func body(headline: String, changes: String?) -> String {
    changes?.nonEmpty.map { "\(headline.oneLine(limit: 80))\n\($0)" } ?? headline
  }

}
