internal import CGLib

/// A command line, split by GOption into flags, values and operands.
package struct ParsedOptions: Sendable {
  package private(set) var flags: Set<String> = []
  package private(set) var values: [String: [String]] = [:]
  package private(set) var operands: [String] = []

  /// - Parameters:
  ///   - flagNames: Long options that take no value.
  ///   - valueNames: Long options that take one, and may be repeated.
  package init(_ arguments: [String], flags flagNames: [String], values valueNames: [String]) throws
  {
    // The empty name collects the operands. File names are the one kind that GOption does not
    // convert from the locale's encoding.
    let names = flagNames + valueNames + [""]
    let cNames = makeVector(names)
    let slots = UnsafeMutablePointer<StringVector?>.allocate(capacity: names.count)
    slots.initialize(repeating: nil, count: names.count)
    let context = g_option_context_new(nil)
    var vector: StringVector? = makeVector([""] + arguments)
    defer {
      g_option_context_free(context)
      g_strfreev(vector)
      g_strfreev(cNames)
      slots.deallocate()
    }
    let entries = names.indices.map { index in
      var entry = GOptionEntry()
      entry.long_name = UnsafePointer(cNames[index])
      entry.arg = index < flagNames.count ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY
      entry.arg_data = UnsafeMutableRawPointer(slots + index)
      return entry
    }
    g_option_context_set_help_enabled(context, 0)
    g_option_context_add_main_entries(context, entries + [GOptionEntry()], nil)
    try checked { g_option_context_parse_strv(context, &vector, $0) }
    for (index, name) in names.enumerated() where slots[index] != nil {
      if index < flagNames.count {
        flags.insert(name)
      } else {
        values[name] = takeStrings(slots[index])
      }
    }
    operands = values.removeValue(forKey: "") ?? []
  }
}
