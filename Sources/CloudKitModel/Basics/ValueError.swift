/// What is wrong with one value. Whoever knows the value's place adds it.
package struct ValueError: Mistake, CustomStringConvertible {
  package let description: String

  package init(_ description: String) { self.description = description }
}

/// An error in what the user gave, as opposed to a failure.
package protocol Mistake: Error {}
