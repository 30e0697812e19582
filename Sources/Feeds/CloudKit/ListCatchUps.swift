import Platform

/// Those who wait for one list to be compared with the server.
@MainLoop
final class ListCatchUps {
  @MainLoop
  private final class Request {
    let subscription: String
    let done = Wakeup()
    var isUnderWay = false
    var failure: (any Error)?

    init(_ subscription: String) { self.subscription = subscription }
  }

  private var requests: [Request] = []

  func wait(for subscription: String) async throws {
    let request = Request(subscription)
    requests.append(request)
    await request.done.wait()
    requests.removeAll { $0 === request }
    try Task.checkCancellation()
    if let failure = request.failure { throw failure }
  }

  /// Starts the readings that have been asked for, and answers those that are over.
  func serve(in session: Session) throws {
    for request in requests {
      guard
        let subscription = session.subscriptions.all.first(where: {
          $0.settings.name == request.subscription
        })
      else {
        end(request, with: RefreshFailure(reasons: ["it is not followed just now"]))
        continue
      }
      if !request.isUnderWay {
        request.isUnderWay = true
        session.readers.readNow(for: subscription)
      } else if !session.readers.isReading(for: subscription) {
        let reasons = subscription.readFailures.values.filter(\.isFault).map(\.description)
        try session.recordLoader.noteCheck(of: [subscription])
        end(request, with: reasons.nonEmpty.map(RefreshFailure.init))
      }
    }
  }

  /// A reading that the feed has dropped begins again.
  func restart() { for request in requests { request.isUnderWay = false } }

  func fail(with error: any Error) { for request in requests { end(request, with: error) } }

  private func end(_ request: Request, with failure: (any Error)?) {
    requests.removeAll { $0 === request }
    request.failure = failure
    request.done.ring()
  }
}
