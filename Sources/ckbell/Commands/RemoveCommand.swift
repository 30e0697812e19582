import Configuration
import Platform
import Setup

extension Command {
  static let remove = Command(
    "remove", "ACCOUNT",
    "Delete an account: its subscriptions on the server, its sign-in, sections, history and files",
    options: [Option("yes", "Do not ask, and go on if the server is out of reach")]
  ) { call in
    let name = call.operands[0]
    let removal = try AccountRemoval(
      account: name, locations: call.locations, inbox: try call.makeInbox())
    @MainLoop func leftOver(because error: any Error) throws -> String {
      "These subscriptions stay on the server (\(error)): \(try removal.savedSubscriptions.joined(separator: ", "))."
    }
    var isServerGivenUp = call.has("yes")
    if !call.has("yes") {
      do { try await removal.checkServer() } catch {
        Terminal.printError(try leftOver(because: error))
        isServerGivenUp = true
      }
      guard Terminal.isInteractive else {
        let advice =
          "Nothing was removed. To remove \(name)\(isServerGivenUp ? " all the same" : "") with its history, add --yes."
        throw isServerGivenUp ? PlatformError(advice) as any Error : ValueError(advice)
      }
      let answer = await Terminal.ask(
        "Remove \(name), with its subscriptions, sign-in and history? [y/N] ")
      guard answer?.lowercased().hasPrefix("y") == true else {
        throw PlatformError("nothing was removed")
      }
    }
    do { try await removal.clearServer() } catch {
      guard isServerGivenUp else {
        throw PlatformError(
          "\(try leftOver(because: error)) Nothing else was removed. Try again, or add --yes")
      }
      Terminal.printError(try leftOver(because: error))
    }
    try await removal.clearThisComputer()
    Terminal.print("Removed the account \(name).")
  }
}
