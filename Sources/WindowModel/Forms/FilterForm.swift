import AgentAPI
import CloudKitModel
import Platform
import Rendering
import Vocabulary

/// Narrows the Records that are shown.
@MainLoop
package final class FilterForm: Form {
  package let title: String = localized("Filter")
  package let acceptLabel: String = localized("Apply")
  package let rows: [FormRow] = [FormRow("predicate", localized("Predicate"))]
  package var values: [String: String]

  private let model: InboxModel

  package init(model: InboxModel) {
    self.model = model
    values = ["predicate": model.list.outlook.predicate]
  }

  package func isShown(_ key: String) -> Bool { true }

  package func check() throws {
    guard !self["predicate"].isEmpty else { return }
    do { _ = try Condition(parsing: self["predicate"]) } catch {
      throw FormProblem(key: "predicate", text: "\(error)")
    }
  }

  package func save() async throws {
    do { try await model.navigator.check(predicate: self["predicate"]) } catch {
      throw FormProblem(key: "predicate", text: AgentError(error).sentence)
    }
    model.navigator.narrow(to: self["predicate"])
  }
}
