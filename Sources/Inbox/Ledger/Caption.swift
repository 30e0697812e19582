import CloudKitModel
import Configuration
import Rendering

/// The text that came with a change, and how it asks to be shown.
package struct Alert: Sendable {
  package var title: String?
  package var body: String?
  package var traits: Traits

  package init(title: String?, body: String?, traits: Traits = Traits()) {
    self.title = title
    self.body = body
    self.traits = traits
  }
}

/// An item's title and body: the configured text, else the push's, else a line about the record.
package struct Caption {
  package let title: String
  package let body: String
  let wording: Item.Wording

  package init(settings: SubscriptionSettings?, alert: Alert?, values: Template.Values) {
    // Without a copy of a deleted record, a template would be all gaps.
    let isDeletion = values.variables[.reason] == ChangeReason.deleted.rawValue
    let hasNoFields = values.record?.fields.isEmpty ?? true
    func filled(_ template: Template?) -> String? {
      guard let template else { return nil }
      if isDeletion, hasNoFields, template.namesFields { return nil }
      return template.text(values).trimmed.nonEmpty
    }
    let (ownTitle, ownBody) = (filled(settings?.title), filled(settings?.body))
    title = (ownTitle ?? alert?.title ?? Self.title(values)).shortened(to: 200)
    body = (ownBody ?? alert?.body ?? Self.line(values)).shortened(to: 4096)
    if ownTitle != nil || ownBody != nil {
      wording = .configured
    } else if alert?.title != nil || alert?.body != nil {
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

  private static func line(_ values: Template.Values) -> String {
    values.record.flatMap(Headline.line(about:)) ?? values.variables[.name] ?? ""
  }

}
