import CloudKitModel
import Harness
import Platform
import Testing

struct LongTextTests {
  /// Seconds of the window's own processor time, which a busy machine does not stretch.
  private static let stall = 3.0

  private static func long(_ unit: String, _ count: Int = 20_000) -> FieldValue {
    .string(String(repeating: unit, count: count))
  }

  private static func many(_ name: (Int) -> String, _ value: FieldValue) -> [String: FieldValue] {
    Dictionary(uniqueKeysWithValues: (0..<30).map { (name($0), value) })
  }

  private let shapes: KeyValuePairs<String, [String: FieldValue]> = [
    "one word": ["text": long("x")],
    "one address": ["text": .string("http://127.0.0.1/" + String(repeating: "x", count: 7000))],
    "accents": ["text": long("e\u{301}")],
    "one letter with all accents": [
      "text": .string("e" + String(repeating: "\u{301}", count: 9000))
    ],
    "prose": ["text": long("word and more ")],
    "short lines": ["text": long("ab\n")],
    "both directions": ["text": long("שלום abc ")],
    "many words": many({ "field\($0)" }, long("x", 1000)),
    "long names": many({ String(repeating: "n", count: 240) + "\($0)" }, .string("a")),
  ]

  @Test func noShapeOfTextStallsTheWindow() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      for (index, shape) in shapes.enumerated().reversed() {
        try await s.save(.note("record\(index)", title: shape.key, shape.value))
        try await s.history(count: shapes.count - index)
      }
      let window = try await s.openWindow()
      try await s.see("Unread: one word")
      for (name, _) in shapes {
        let before = try window.processorTime
        try await s.keys("j")
        try await until("the fields of \(name)") {
          let names = try await s.controls()[each: "name"]
          // One is the row, and one the heading.
          return names.count(where: { $0 == name }) >= 2 && names.contains("Details")
        }
        let seconds = try window.processorTime - before
        #expect(seconds < Self.stall, "\(name)")
      }
    }
  }

  @Test func norDoesEditingOneLongWord() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save(.note("a", ["text": Self.long("x", 100_000)]))
      let window = try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.see("Edit text")
      let before = try window.processorTime
      try await s.press("Edit text")
      try await s.waitForKeyboard(on: "text")
      #expect(try window.processorTime - before < Self.stall)
    }
  }
}
