import AgentAPI
import Vocabulary

/// The number of rows to give a client that has asked for so many.
func pageSize(_ asked: Int) -> Int {
  (1...AgentReply.pageLimit).contains(asked) ? asked : AgentReply.pageLimit
}

/// `nil` for the empty cursor, which starts a list.
func cursorPosition(in cursor: String) throws -> Int64? {
  guard cursor.isEmpty || Int64(cursor) != nil else {
    throw AgentError.invalid("the cursor is not one that a reply gave")
  }
  return Int64(cursor)
}
