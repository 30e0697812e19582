import CloudKitModel
import Platform

/// The traffic as HAR 1.2. The file is replaced whole, so it is valid at any moment.
@MainLoop
package final class HARFile {
  static let bodyLimit = 1 << 20
  /// Beyond this, the oldest entries go.
  private static let sizeLimit = 8 << 20

  private let path: String
  private let version: String
  private let level: Mask.Level
  private unowned let log: EventLog
  private let clock: any Timekeeper
  /// In the order of their requests. An exchange that goes on is masked only when the file is saved.
  private var entries: [(exchange: Exchange?, bytes: [UInt8])] = []
  private var size = 0
  private var hasDropped = false
  private var saving: Registration?

  /// Throws unless the file can be written.
  package init(
    path: String, version: String, hiding level: Mask.Level, log: EventLog,
    clock: any Timekeeper = SystemClock()
  ) throws {
    self.path = Files.followingLinks(path)
    self.version = version
    self.level = level
    self.log = log
    self.clock = clock
    guard Files.exists(Files.parent(of: self.path)) else {
      throw Refusal(description: "the folder \(Files.parent(of: path)) does not exist")
    }
    guard Files.status(of: self.path)?.isRegularFile != false else {
      throw Refusal(description: "\(path) is not an ordinary file")
    }
    try write()
  }

  package struct Refusal: Error, CustomStringConvertible {
    package let description: String
  }

  func update(_ exchange: Exchange) {
    if exchange.head == nil, exchange.ending == nil {
      entries.append((exchange, []))
    } else if exchange.ending != nil,
      let index = entries.lastIndex(where: { $0.exchange === exchange })
    {
      render(index)
      entries[index].exchange = nil
    }
    while size > Self.sizeLimit, let oldest = entries.firstIndex(where: { $0.exchange == nil }) {
      size -= entries.remove(at: oldest).bytes.count
      hasDropped = true
    }
    // A larger file is saved less often, so that saving takes a fixed share of the time.
    saving =
      saving ?? clock.schedule(after: .microseconds(size / 4)) { [weak self] in self?.save() }
  }

  /// Brings the file up to date. A failure ends the recording, and leaves the last whole file.
  package func save() {
    guard let saving else { return }
    saving.cancel()
    self.saving = nil
    do { try write() } catch {
      log.archive = nil
      Log.warning("the recording in \(path) has stopped: \(error)")
    }
  }

  private func render(_ index: Int) {
    guard let entry = entries[index].exchange?.entry(masking: log.mask, hiding: level) else {
      return
    }
    size -= entries[index].bytes.count
    entries[index].bytes = entry.bytes
    size += entries[index].bytes.count
  }

  private func write() throws {
    entries.indices.forEach(render)
    let creator: JSON = ["name": "ckbell", "version": version]
    let comment =
      (level == .contents ? "Secrets and contents are masked." : "Secrets are masked.")
      + (hasDropped ? " The oldest entries were dropped." : "")
    let opening =
      #"{"log":{"version":"1.2","creator":\#(creator.serialized),"comment":"\#(comment)","entries":["#
    let draft = try Files.Draft(for: path)
    try draft.append(Array(opening.utf8))
    for (index, batch) in entries.batches(of: 100).enumerated() {
      let lines = batch.map(\.bytes).joined(separator: ",\n".utf8)
      try draft.append((index == 0 ? "\n" : ",\n").utf8 + Array(lines))
    }
    try draft.append(Array("\n]}}\n".utf8))
    try draft.publish()
  }
}
