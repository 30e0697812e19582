import CloudKitModel

enum DemoFault: Error, CustomStringConvertible {
  case noDaemon
  case gaveUp(waitingFor: String, after: Duration)

  var description: String {
    switch self {
    case .noDaemon:
      "this session has no notification daemon. Run it on a desktop, or run: make demo"
    case .gaveUp(let what, let limit): "the demo waited \(limit.text) for \(what). Run it again"
    }
  }
}
