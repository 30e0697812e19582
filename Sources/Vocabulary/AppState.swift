import CloudKitModel

/// Where the user's attention is.
package enum AppState: String, Sendable, JSONRepresentable {
  case foreground, background
  case coldLaunch = "cold-launch"
}
