import CloudKitModel
import Platform
import Setup

extension Command {
  static let doctor = Command(
    "doctor", "", "Check every link of the chain, and say what to do", options: [.json]
  ) { call in
    var status: Int32 = 0
    await waiting("Checking") {
      await Doctor(locations: call.locations).examine { finding in
        if call.has("json") { Terminal.print(json: finding) } else { print(finding) }
        if finding.outcome == .failed {
          status = max(status, finding.check == .configuration ? 2 : 1)
        }
      }
    }
    throw Exit(status: status)
  }

  private static func print(_ finding: Finding) {
    let outcome = finding.outcome.rawValue
    let subject = [finding.account, finding.check.rawValue].compactMap(\.self).joined(
      separator: " ")
    let padding = String(repeating: " ", count: 9 - outcome.count)
    Terminal.print([
      (outcome, Listing.style(of: outcome)),
      (padding + "\(subject): \(finding.detail)".printableLine, nil),
    ])
    if let remedy = finding.remedy { Terminal.print("         " + remedy) }
  }
}
