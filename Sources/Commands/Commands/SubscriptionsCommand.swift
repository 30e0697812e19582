import Agent
import AgentAPI
import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Platform
import Setup

extension Command {
  static let subscriptions = Command(
    "subscriptions", "", "List the subscriptions beside the server's",
    options: [.json] + Option.recording
  ) { call in
    let settings = try call.settings()
    let document = try INIDocument(contentsOf: call.locations.configuration)
    let live = try await call.runningAgent()?.status().subscriptions ?? []
    var rows: [[String]] = []
    var status: Int32 = 0
    for account in settings.accounts {
      let own = settings.subscriptions(of: account)
      var reports = own.map { SubscriptionReport($0, .local, "the topic \($0.source.topic)") }
      do {
        switch account.service {
        case .ntfy: break
        case .cloudKit:
          let user = SecretStore(
            account: account, storage: settings.agent.secrets, locations: call.locations)
          reports = try await waiting("Asking the server") {
            try await SubscriptionReport.survey(own, in: Container(account: account, user: user))
          }
        }
      } catch {
        reports = own.map { SubscriptionReport($0, .unknown, "\(error)") }
        call.console.printError("ckbell: \(account.name): \(error). See: ckbell doctor")
        status = 1
      }
      for var report in reports {
        report.account = account.name
        if report.state != .other {
          report.keys = document.section(.subscription, report.name)?.values
        }
        report.add(live.first { $0.name == report.name })
        if call.has("json") { call.console.print(json: report) }
        rows.append([
          account.name, report.name, report.database?.rawValue ?? "", report.kind,
          report.state.rawValue, report.detail,
        ])
        if call.console.showsOutput, let predicate = report.keys?["predicate"] {
          rows.append(["", "", "", "", "", "where " + predicate])
        }
      }
    }
    if !call.has("json") {
      // Unlike the other tables' remarks, this one goes to a pipe too.
      let remark = "There are no subscriptions."
      let listing = Listing(
        headings: ["ACCOUNT", "NAME", "DATABASE", "KIND", "STATE", "DETAIL"], rows: rows)
      if rows.isEmpty {
        call.console.print(remark)
      } else {
        listing.print(on: call.console, ifEmpty: remark)
      }
    }
    throw Exit(status: status)
  }
}
