/// Reads sections, and turns off a command or a value that is not safe, so that the rest goes on working.
struct ContainedMistakes {
  /// The keys that a section can do without, each with those that need it.
  private static let dispensable = ["handler": ["handler"], "on-change": ["on-change", "initial"]]

  let document: INIDocument
  private(set) var turnedOff: [SectionProblem] = []

  init(in document: INIDocument) { self.document = document }

  /// `nil` if the whole section is turned off.
  mutating func read<Value>(
    _ section: INIDocument.Section, of kind: SectionKind,
    _ make: (SectionReader) throws(ConfigurationError) -> Value
  ) throws(ConfigurationError) -> Value? {
    do {
      return try make(SectionReader(section, of: kind, in: document))
    } catch {
      guard error.isContained, let key = error.key else { throw error }
      turnedOff.append(
        SectionProblem(section: section.title, problem: KeyProblem(key, error.reason)))
      guard let keys = Self.dispensable[key] else { return nil }
      return try read(section.without(keys), of: kind, make)
    }
  }
}
