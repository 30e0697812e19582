/// What the server says of one record.
package enum RecordAnswer: Sendable {
  case found(Record)
  /// The server's own word that the record or its zone does not exist.
  case gone
  case unknown(any Error)

  /// `nil` for a record that is gone. It throws the fault if nothing is known.
  package func get() throws -> Record? {
    switch self {
    case .found(let record): return record
    case .gone: return nil
    case .unknown(let fault): throw fault
    }
  }

  /// For what a person only reads, which can do without.
  package var recordIfFound: Record? {
    if case .found(let record) = self { record } else { nil }
  }

  package var fault: (any Error)? {
    if case .unknown(let fault) = self { fault } else { nil }
  }
}
