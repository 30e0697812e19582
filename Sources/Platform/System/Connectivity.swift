internal import CGLib
import Glibc

/// The events after which a connection may be dead, or a dead one may work again.
@MainLoop
package enum Connectivity {
  package enum Event: Sendable {
    /// The machine has woken, or its clock was set. Any connection may be dead.
    case resumed
    /// A route has come or gone, or a captive portal has. Most connections are unharmed.
    case networkChanged
  }

  /// Whether there is a route beyond this machine.
  package static var isNetworkUp: Bool {
    g_network_monitor_get_network_available(g_network_monitor_get_default()) != 0
  }

  package static var isMetered: Bool {
    g_network_monitor_get_network_metered(g_network_monitor_get_default()) != 0
  }

  /// Calls `body` on each, for as long as the process lives.
  package static func watch(_ body: @escaping @MainLoop (Event) -> Void) {
    let monitor = Object(retaining: g_network_monitor_get_default())
    for signal in ["network-changed", "notify::connectivity"] {
      _ = monitor.connect(signal) { body(.networkChanged) }
    }
    watchClock { body(.resumed) }
    spawn {
      // Without a system bus there is no logind, and the clock's jump tells of a resume.
      guard let bus = try? Bus.system() else { return }
      _ = bus.subscribe(
        sender: "org.freedesktop.login1", interface: "org.freedesktop.login1.Manager",
        member: "PrepareForSleep"
      ) { signal in
        if signal.arguments.first?.bool == false { body(.resumed) }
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
