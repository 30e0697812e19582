import Platform

/// What can go wrong in a feed, beside what a server or the network says.
package enum FeedFault: Error, CustomStringConvertible {
  case fileAddressExpired(field: String)
  case incompleteReply, emptyCourier, messagesAreReadOnly, noAttachmentAddress, expiredAttachment
  case topicHasNoRecords
  case streamEnded(WebAddress)
  case noKeepalive(DeadlineError)

  package var description: String {
    switch self {
    case .fileAddressExpired(let field):
      "the address of the file in \(field) has expired, as it does after an hour. Get the record again"
    case .incompleteReply: "the server's reply does not say what became of the record"
    case .emptyCourier: "the courier keeps answering at once with nothing"
    case .messagesAreReadOnly: "an ntfy message cannot be changed from here"
    case .topicHasNoRecords: "a topic has messages, and no records to query"
    case .noAttachmentAddress: "the attachment has no address"
    case .expiredAttachment: "the attachment has expired on the server"
    case .streamEnded(let server): "\(server) ended the stream"
    case .noKeepalive(let silence):
      "\(silence), not even a keepalive. If a reverse proxy is in between, turn its buffering off"
    }
  }
}
