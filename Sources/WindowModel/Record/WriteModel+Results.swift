import AgentAPI
import CloudKitModel
import Rendering
import Vocabulary

/// What a write leaves for the window to tell of, and to take back.
extension WriteModel {
  /// What has come of a write.
  struct Report {
    let label: String
    let target: Target
    /// By id, for those that went well.
    var receipts: [String: WriteReceipt] = [:]
    var failures: [Failure] = []
    /// Those whose turn had not come when the user stopped it.
    var skipped: [Target.Member] = []
    var typed: Typed?
    /// Of a field, where it is not an action's.
    var isEdit: Bool = false

    var remaining: [Target.Member] { failures.map(\.member) + skipped }

    func toast(offersUndo: Bool) -> ViewLink.Effect {
      let reasons = failures.map { "\($0.member.title): \($0.error.sentence)" }
      let detail = skipped.isEmpty ? reasons.joined(separator: "\n\n").nonEmpty : nil
      return .toast(summary, detail: detail, offersUndo: offersUndo)
    }

    private var summary: String {
      guard skipped.isEmpty else {
        return localized(
          "{action}: stopped after {done} of {all}",
          ["action": label, "done": "\(receipts.count)", "all": "\(target.members.count)"])
      }
      guard let title = failures.first?.member.title.shortened(to: 40) else {
        return isEdit ? localized("Saved") : localized("{action}: done", ["action": label])
      }
      guard failures.count > 1 else {
        return localized("{action} failed for “{title}”", ["action": label, "title": title])
      }
      return localized(
        "{action} failed for {count} record", plural: "{action} failed for {count} records",
        count: failures.count, ["action": label])
    }
  }

  /// A draft that has been sent or discarded.
  struct Typed {
    let purpose: Drafts.Key.Purpose
    let text: String
    /// What its field held before.
    let base: String?
    var hasLines: Bool = true

    /// The draft that has this text again, and what has been typed since.
    func restored(beside later: String?) -> String {
      guard let later else { return text }
      let standsInLater = later.ranges(of: text).contains { range in
        let neighbours = [later[..<range.lowerBound].last, later[range.upperBound...].first]
        return !neighbours.contains { $0?.isLetter == true || $0?.isNumber == true }
      }
      return standsInLater ? later : text + (hasLines ? "\n\n" : " ") + later
    }
  }

  /// An action or an edit, on the records for which it went well.
  struct Written {
    let account: String
    var records: [(member: Target.Member, receipt: WriteReceipt)]
    let typed: Typed?
    /// Taking it back has failed once, for a reason that may pass.
    var hasFailed: Bool = false
  }

  typealias Failure = (member: Target.Member, error: AgentError)
}
