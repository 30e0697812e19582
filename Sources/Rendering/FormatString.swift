import CloudKitModel
import Platform

/// One of an app's strings, with its `%@`, `%1$@`, `%lld` and `%#@name@` still to be filled.
struct FormatString: Sendable {
  /// Words that depend on a number. Of the plural forms, `zero`, `one` and `other` are told apart.
  struct Plural: Sendable {
    let forms: [String: String]
    /// Which argument is the number, from 0, if the string itself does not say.
    var argument: Int?

    func form(for number: String) -> String {
      ["0": "zero", "1": "one"][number].flatMap { forms[$0] } ?? forms["other"] ?? number
    }
  }

  /// The whole string can be a plural, which then follows the first number among the arguments.
  let whole: Plural
  var variables: [String: Plural] = [:]

  init(_ text: String) { whole = Plural(forms: ["other": text]) }

  /// Reads an entry of a `.strings` or `.stringsdict` property list.
  init?(listed entry: JSON) {
    guard let text = entry.string ?? entry["NSStringLocalizedFormatKey"].string else { return nil }
    self.init(text)
    variables = (entry.object ?? [:]).compactMapValues { variable in
      variable.object.map { Plural(forms: $0.compactMapValues(\.string)) }
    }
  }

  /// Reads one language of an entry of an `.xcstrings` recordLists.
  init?(catalogued unit: JSON) {
    whole = Plural(forms: Self.forms(in: unit))
    guard whole.forms["other"] != nil else { return nil }
    variables = (unit["substitutions"].object ?? [:]).mapValues {
      Plural(forms: Self.forms(in: $0), argument: $0["argNum"].integer.map { Int($0 &- 1) })
    }
  }

  private static func forms(in unit: JSON) -> [String: String] {
    if let text = unit["stringUnit"]["value"].string?.nonEmpty { return ["other": text] }
    if let device = unit["variations"]["device"]["other"].present { return forms(in: device) }
    return (unit["variations"]["plural"].object ?? [:]).compactMapValues {
      $0["stringUnit"]["value"].string?.nonEmpty
    }
  }

  /// Arguments come as text. One that is not the number that the format expects is shown as it is.
  func filled(with arguments: [String]) -> String {
    Self.fill(
      whole.form(for: arguments.first { Int($0) != nil } ?? ""), with: arguments, from: 0,
      variables: variables)
  }

  private static func fill(
    _ format: String, with arguments: [String], from first: Int, variables: [String: Plural]
  ) -> String {
    func argument(_ index: Int) -> String {
      arguments.indices.contains(index) ? arguments[index] : ""
    }
    var result = ""
    var rest = format[...]
    var next = first
    while let percent = rest.firstIndex(of: "%") {
      result += rest[..<percent]
      rest = rest[percent...].dropFirst()
      let options = rest.prefix { $0.isNumber || "$.lhqztjL#+-'".contains($0) }
      guard let conversion = rest.dropFirst(options.count).first,
        "@dDiuUxXofFeEgGsS".contains(conversion)
      else {
        result += "%"
        if rest.first == "%" { rest.removeFirst() }
        continue
      }
      rest = rest.dropFirst(options.count + 1)
      var plural: Plural?
      if options.last == "#", conversion == "@" {
        let name = rest.prefix { $0 != "@" }
        plural = variables[String(name)]
        rest = rest.dropFirst(name.count + 1)
      }
      let position =
        options.halves(around: "$").flatMap { Int($0.before) }.map { $0 - 1 } ?? plural?.argument
      let index = position ?? next
      if position == nil { next += 1 }
      if let plural, arguments.indices.contains(index) {
        let form = plural.form(for: arguments[index]).replacing("%arg", with: "%\(index + 1)$@")
        result += fill(form, with: arguments, from: index, variables: [:])
      } else {
        result += formatted(argument(index), options: options, conversion: conversion)
      }
    }
    return result + rest
  }

  private static func formatted(_ argument: String, options: Substring, conversion: Character)
    -> String
  {
    let layout = (options.halves(around: "$")?.after ?? String(options)).filter {
      !"lhqztjL'".contains($0)
    }
    guard let printf = PrintfOptions(layout) else { return argument }
    let whole = Int64(argument).flatMap {
      printf.format(whole: $0, as: "DiuU".contains(conversion) ? "d" : conversion)
    }
    // A bare %f would pad 12.5 with zeros that the sender never wrote.
    let fraction = layout.isEmpty && conversion == "f" ? nil : Double(argument)
    return whole ?? fraction.flatMap { printf.format($0, as: conversion) } ?? argument
  }
}
