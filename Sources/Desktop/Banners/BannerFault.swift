enum BannerFault: Error, CustomStringConvertible {
  case daemonGone
  case noSoundPlayer(String)

  var description: String {
    switch self {
    case .daemonGone: "the notification daemon has gone"
    case .noSoundPlayer(let program):
      "\(program) is not installed. Its package is gnome-session-canberra, libcanberra-gtk3 or libcanberra"
    }
  }
}
