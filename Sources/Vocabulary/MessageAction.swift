/// One of the kinds of action that an ntfy message can bring.
package enum MessageAction: String, Sendable, CaseIterable {
  case view, copy, http
}
