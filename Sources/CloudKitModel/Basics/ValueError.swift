/// What is wrong with one value. Whoever knows the value's place adds it.
package struct ValueError: Error, CustomStringConvertible {
  package let description: String

  package init(_ description: String) { self.description = description }
}
