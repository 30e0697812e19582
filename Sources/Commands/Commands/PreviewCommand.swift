import CloudKitModel
import Configuration
import Desktop
import Diagnostics
import Platform
import Setup

extension Command {
  static let preview = Command(
    "preview", "NAME", "Show what a subscription would say about its latest records",
    options: [Option("show", "Post the first as a banner"), .json]
      + SectionKind.subscription.options
      + Option.recording,
    details:
      "It writes nothing. Each other option tries out the key of its name, as subscribe would set it."
  ) { call in
    let name = call.operands[0]
    let editor = try ConfigurationEditor(path: call.locations.configuration)
    let triesKeys = !call.values(for: SectionKind.subscription.keys).isEmpty
    let changes = triesKeys ? [call.change(ofSubscription: name, in: editor.document)] : []
    let settings = try editor.applying(changes).settings
    EventLog.current.mask.add(wordsOf: settings)
    let subscription = try settings.subscription(named: name)
    if let refusal = ConfigurationError(subscription.placedProblems) { throw refusal }
    let sampler = try call.sampler(for: settings.account(named: subscription.account), in: settings)
    let preview = try await waiting("Asking the server") {
      try await Preview(of: subscription, actions: settings.actions, sampler: sampler)
    }
    call.warn(subscription.missingIndexes + subscription.source.remarks)
    call.warn(of: preview, for: subscription)
    for entry in preview.entries {
      call.report(
        entry,
        "\(entry.caption.title.printableLine)\n  \(entry.caption.body.shortened(to: 200).printableLine)"
      )
    }
    guard let first = preview.entries.first else {
      return call.console.printError(
        "No record matches. Recent records that were read: \(preview.sampled).")
    }
    if call.has("show") { try await post(first, of: subscription, locations: call.locations) }
  }

  private static func post(
    _ entry: Preview.Entry, of subscription: SubscriptionSettings, locations: Locations
  ) async throws {
    let screen = DesktopBanners(bus: try Bus.session(), locations: locations) { _ in
      // Nobody waits for a click on a preview.
    }
    guard try await screen.connect() != nil else {
      throw CommandFault.noDaemon
    }
    var banner = Banner(title: entry.caption.title, body: entry.caption.body)
    banner.urgency = subscription.urgency ?? .normal
    banner.icon = subscription.icon
    banner.survivesAgent = true
    _ = try await screen.show(banner, key: "preview", replacing: nil, as: .popUp)
  }
}

extension Invocation {
  func warn(of preview: Preview, for subscription: SubscriptionSettings) {
    warn(preview.warnings)
    guard preview.warnings.isEmpty, preview.isTypeUnseen, let type = subscription.source.recordType
    else { return }
    warn(["No record of type \(type) has been seen, so its name and its fields are unchecked."])
  }

}
