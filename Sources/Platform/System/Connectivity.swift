internal import CGLib
import Glibc

/// The events after which a connection may be dead, or a dead one may work again.
@MainLoop
package enum Connectivity {
  /// Calls `body` on each, for as long as the process lives.
  package static func watch(_ body: @escaping @MainLoop () -> Void) {
    _ = Object(retaining: g_network_monitor_get_default()).connect("network-changed") {
      if g_network_monitor_get_network_available(g_network_monitor_get_default()) != 0 {
        body()
      }
    }
    watchClock(body)
    spawn {
      // Without a system bus there is no logind, and the clock's jump tells of a resume.
      guard let bus = try? Bus.system() else { return }
      _ = bus.subscribe(
        sender: "org.freedesktop.login1", interface: "org.freedesktop.login1.Manager",
        member: "PrepareForSleep"
      ) { signal in
        if signal.arguments.first?.bool == false { body() }
      }
    }
  }

  private static func watchClock(_ body: @escaping @MainLoop () -> Void) {
    let timer = Descriptor(shim_clock_jump_descriptor(), name: "the clock")
    _ = timer.whenReadable {
      // The read fails with ECANCELED, which is the message, and re-arms the timer.
      _ = try? timer.read(atMost: 8)
      body()
    }
  }
}
