/// The record type under which an ntfy message is kept.
package let messageRecordType: String = "Message"
