import Platform

/// A dialog with fields to fill in. If submitting fails, it stays open and shows why.
@MainLoop
struct Form {
  private let layout: Layout

  init(_ file: [UInt8]) { layout = Layout(file) }

  subscript(id: String) -> Widget { layout[id] }

  func submit(_ body: @escaping @MainLoop () async throws -> Void) {
    setBusy(true)
    spawn {
      do {
        try await body()
        self["window"].close()
      } catch {
        self["error"].show("\(error)")
      }
      setBusy(false)
    }
  }

  private func setBusy(_ isBusy: Bool) {
    self["accept"].set("sensitive", !isBusy)
    self["busy"].set("spinning", isBusy)
  }
}
