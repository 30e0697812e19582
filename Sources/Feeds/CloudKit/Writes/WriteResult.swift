import CloudKitModel
import Inbox
import Vocabulary

/// What became of a write, and what went wrong on the way.
package struct WriteResult: Sendable {
  package let outcome: Write.Outcome
  let failure: (any Error)?

  func settled(by record: Record?, of write: Write, device: String) -> WriteResult {
    WriteResult(
      outcome: write.outcome(finding: record, device: device, isAtOnce: true), failure: failure)
  }

  /// The state that the write made, if that is known. Unless it was written, this throws what to tell the user.
  package func own(for write: Write) throws(AgentError) -> RecordChange? {
    let reason = failure.map { ($0 as? CloudKitError)?.inFull ?? "\($0)" } ?? ""
    switch (outcome, failure as? CloudKitError) {
    case (.written(let own), _): return own
    case (.absent, _):
      throw .outcomeUnknown(
        "the server gave no clear answer (\(reason)), and the record does not have the change now. It is safe to try again, and ckbell tells you if this one turns up"
      )
    case (.unknown, _):
      throw .outcomeUnknown(
        "it is unknown whether this was written (\(reason)). Open the record to see; ckbell log also says what it finds"
      )
    case (.notWritten, let error?) where error.code == .conflict: throw .conflict
    case (.notWritten, let error?) where error.isNotFound && write.base != nil:
      throw .failed("the record has been deleted, so nothing was written")
    case (.notWritten, let error?) where error.code == .accessDenied:
      let advice = CloudKitError.permissionAdvice(
        type: write.base?.type ?? write.edit?.type, in: write.address.database)
      throw .failed("nothing was written: \(error). \(advice)")
    case (.notWritten, let error?) where error.code == .authenticationRequired:
      throw .failed("nothing was written, since the account is not signed in. Run: ckbell login")
    case (.notWritten, _): throw .failed("nothing was written: \(reason)")
    }
  }
}
