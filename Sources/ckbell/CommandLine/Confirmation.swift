import Platform

/// Asks before something that cannot be undone. Anything but a yes is a no.
@MainLoop
func confirms(_ question: String) async -> Bool {
  await Terminal.ask(question + " [y/N] ")?.lowercased().hasPrefix("y") ?? false
}
