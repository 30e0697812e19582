import Configuration
import Platform

/// libcanberra's player, which knows the user's sound theme. As a process of its own it costs the
/// idle agent nothing.
@MainLoop
package enum SoundPlayer {
  private static let program = "canberra-gtk-play"

  /// Why no sound can be played, with the remedy; `nil` when one can.
  package static var problem: String? {
    Host.program(named: program) == nil ? BannerFault.noSoundPlayer(program).description : nil
  }

  static func play(_ sound: Sound) async throws {
    let argument: String
    switch sound {
    case .off: return
    case .named(let name): argument = "--id=" + name
    case .file(let path): argument = "--file=" + path
    }
    guard problem == nil else { throw BannerFault.noSoundPlayer(program) }
    _ = try await Subprocess([program, argument], output: "/dev/null", errors: "/dev/null").wait()
  }
}
